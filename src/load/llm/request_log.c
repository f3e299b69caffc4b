#include "load/llm/request_log.h"

#include "stats/samples.h"

#include <math.h>

/* A queue grows if the median wait rises by both of these: a share of itself, and of the time that passed. */
#define LEAST_RISE 0.5
#define LEAST_RISE_PER_TIME 0.05
enum { LEAST_IN_THIRD = 2 };

static int by_due_time(const void *left, const void *right)
{
    const struct request_record *a = left, *b = right;
    if (a->due_ns != b->due_ns)
        return COMPARE(a->due_ns, b->due_ns);
    return COMPARE(a->order, b->order);
}

struct request_log request_log_close(struct load_report *report, size_t first, int64_t start_ns)
{
    size_t kept = first;
    for (size_t i = first; i < report->requests.count; i++) {
        if (report->requests.items[i].end_ns >= start_ns)
            report->requests.items[kept++] = report->requests.items[i];
    }
    report->requests.count = kept;
    if (kept == first)
        return (struct request_log){0};
    struct request_log log = {report->requests.items + first, kept - first};
    sort_items(log.records, log.count, sizeof *log.records, by_due_time);
    return log;
}

bool request_log_shows_overload(struct request_log log)
{
    double *waits = memory_new(log.count + 1, sizeof *waits);
    double *times = memory_new(log.count + 1, sizeof *times);
    size_t count = 0;
    for_each (record, log.records, log.count) {
        if (record->error)
            continue;
        waits[count] = (double)request_record_wait_ns(record);
        times[count++] = (double)record->due_ns;
    }
    size_t third = count / 3;
    bool grows = false;
    if (third >= LEAST_IN_THIRD) {
        double early = samples_median(waits, third);
        double rise = samples_median(waits + count - third, third) - early;
        double between = samples_median(times + count - third, third) - samples_median(times, third);
        grows = between > 0 && rise > LEAST_RISE * early && rise > LEAST_RISE_PER_TIME * between;
    }
    free(waits);
    free(times);
    return grows;
}

bool request_log_is_even(struct request_log log)
{
    for_each (record, log.records, log.count) {
        if (record->error || record->output_tokens != log.records[0].output_tokens)
            return false;
    }
    return true;
}

double request_log_tokens_by(struct request_log log, int64_t last_send_ns)
{
    double tokens = 0;
    bool has_ended = false;
    for_each (record, log.records, log.count) {
        if (record->error)
            continue;
        if (record->output_tokens == NO_VALUE)
            return NAN;
        bool is_over = record->due_ns + record->latency_ns <= last_send_ns;
        has_ended |= is_over;
        tokens += (double)record->output_tokens * (is_over ? 1 : record->share_before_send);
    }
    return has_ended ? tokens : NAN;
}

int64_t request_log_end_of_waiting(struct request_log log)
{
    int64_t least_wait_ns = INT64_MAX;
    int64_t least_tpot_ns = INT64_MAX;
    for_each (record, log.records, log.count) {
        if (!record->error)
            least_wait_ns = MIN(least_wait_ns, request_record_wait_ns(record));
        if (record->tpot_ns != NO_VALUE)
            least_tpot_ns = MIN(least_tpot_ns, record->tpot_ns);
    }
    int64_t end_ns = 0;
    for_each (record, log.records, log.count) {
        if (record->error)
            continue;
        double own_ns = (double)least_wait_ns;
        /* Its stream, at the pace of the quickest. */
        if (record->tpot_ns > 0)
            own_ns += (double)(record->latency_ns - record->ttft_ns) * (double)least_tpot_ns /
                      (double)record->tpot_ns;
        end_ns = MAX(end_ns, record->end_ns - llround(own_ns));
    }
    return end_ns;
}
