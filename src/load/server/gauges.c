#include "load/server/gauges.h"

#include <math.h>

/* NaN is the empty sum. */
static void add(double *sum, double value)
{
    if (isnan(*sum))
        *sum = value;
    else
        *sum += value;
}

#define READING(field) offsetof(struct gauge_reading, field)
static const struct {
    const char *name;
    size_t offset;
} known[] = {
    {"vllm:num_requests_waiting", READING(queue)},
    {"sglang:num_queue_reqs", READING(queue)},
    {"llamacpp:requests_deferred", READING(queue)},
    {"vllm:kv_cache_usage_perc", READING(cache)},
    {"vllm:gpu_cache_usage_perc", READING(cache)},
    {"sglang:token_usage", READING(cache)},
    {"llamacpp:kv_cache_usage_ratio", READING(cache)},
    {"vllm:num_preemptions_total", READING(preemptions)},
    {"vllm:prefix_cache_hits_total", READING(hits)},
    {"vllm:gpu_prefix_cache_hits_total", READING(hits)},
    {"vllm:prefix_cache_queries_total", READING(queries)},
    {"vllm:gpu_prefix_cache_queries_total", READING(queries)},
    {"sglang:cache_hit_rate", READING(hit_rate_sum)},
};

void gauge_log_add(gauge_log *log, const struct metric_sample *sample, int64_t at_ns)
{
    size_t i = 0;
    while (i < COUNT_OF(known) && !text_is(sample->name, known[i].name))
        i++;
    if (i == COUNT_OF(known) || !isfinite(sample->value))
        return;
    if (log->count == 0 || array_last(log)->at_ns != at_ns)
        array_push(log, (struct gauge_reading){at_ns, NAN, NAN, NAN, NAN, NAN, NAN});
    struct gauge_reading *reading = array_last(log);
    if (known[i].offset == READING(cache))
        reading->cache = fmax(reading->cache, sample->value);
    else
        add((void *)((char *)reading + known[i].offset), sample->value);
    reading->hit_rate_count += known[i].offset == READING(hit_rate_sum);
}

/* A counter that has fallen was reset, and has counted from 0 since. */
static void add_growth(double *sum, double before, double after)
{
    if (!isnan(before) && !isnan(after))
        add(sum, after < before ? after : after - before);
}

struct server_gauges gauge_log_summarize(gauge_log *log, int64_t start_ns, int64_t end_ns)
{
    struct gauge_reading sums = {0, NAN, NAN, NAN, NAN, NAN, NAN};
    double queue_max = NAN;
    double count = 0;
    const struct gauge_reading *before = NULL;
    array_for_each (reading, log) {
        if (reading->at_ns > start_ns && before && before->at_ns <= end_ns) {
            add_growth(&sums.preemptions, before->preemptions, reading->preemptions);
            add_growth(&sums.hits, before->hits, reading->hits);
            add_growth(&sums.queries, before->queries, reading->queries);
        }
        before = reading;
        if (reading->at_ns <= start_ns || reading->at_ns > end_ns)
            continue;
        add(&sums.queue, reading->queue);
        add(&sums.hit_rate_sum, reading->hit_rate_sum);
        sums.hit_rate_count += reading->hit_rate_count;
        sums.cache = fmax(sums.cache, reading->cache);
        queue_max = fmax(queue_max, reading->queue);
        count++;
    }
    struct server_gauges gauges = {sums.queue / fmax(count, 1), queue_max, sums.cache, sums.preemptions,
                                   sums.hit_rate_sum / fmax(sums.hit_rate_count, 1)};
    if (sums.queries > 0)
        gauges.cache_hit_share = sums.hits / sums.queries;
    if (log->count) {
        log->items[0] = *array_last(log);
        log->count = 1;
    }
    return gauges;
}
