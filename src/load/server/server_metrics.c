#include "load/server/server_metrics.h"

#include "metrics/read/prometheus.h"
#include "net/http1.h"

#include <math.h>

static const char *const gauge_names[GAUGE_COUNT] = {"nv_gpu_utilization", "nv_gpu_power_usage",
                                                     "nv_gpu_memory_used_bytes", "nv_gpu_memory_total_bytes"};

static void take_sample(void *context, const struct metric_sample *sample)
{
    struct server_metrics *metrics = context;
    if (metrics->report->plan.is_llm)
        gauge_log_add(&metrics->llm_readings, sample, metrics->call.end_ns);
    const char *uuid = metric_sample_label(sample, "gpu_uuid");
    if (!uuid || !isfinite(sample->value))
        return;
    for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++) {
        if (text_is(sample->name, gauge_names[gauge]))
            array_push(&metrics->readings,
                       (struct gpu_reading){metrics->call.end_ns, pool_intern_text(&metrics->uuids, uuid),
                                            gauge, sample->value});
    }
}

static void take_scrape(struct call *call)
{
    struct server_metrics *metrics = call->context;
    struct error err;
    metrics->is_scraping = false;
    /* Before the first tick, a failure is the caller's error. */
    if (call->fault && metrics->next_scrape_ns)
        load_report_warn(metrics->report, "a scrape of the metrics failed: %s",
                         call_fault_name(&metrics->uuids.arena, call->fault, call->status));
    else if (!call->fault && !prometheus_parse(buffer_slice(&call->body), take_sample, metrics, &err))
        load_report_warn(metrics->report,
                         "the metrics have lines that are not Prometheus samples; they are ignored");
}

bool server_metrics_open(struct server_metrics *metrics, struct client *client, struct load_report *report,
                         struct error *err)
{
    struct endpoint *endpoint = &metrics->endpoint;
    metrics->report = report;
    if (!endpoint_resolve(endpoint, err))
        return false;
    array_push(&endpoint->headers, (struct header){"Accept", "text/plain;version=0.0.4"});
    http1_write_head(&metrics->head, endpoint, "", NULL);
    metrics->call.head = buffer_slice(&metrics->head);
    metrics->call.resends_if_stale = report->plan.is_llm;
    metrics->transport = http1_open(client->loop, endpoint);
    server_metrics_refresh(metrics, client);
    if (metrics->call.fault)
        return error_set(err, "failed to get metrics from %s%s: %s (%s)", endpoint->authority, endpoint->path,
                         client_explain(client, &report->arena, &metrics->call),
                         call_fault_name(&report->arena, metrics->call.fault, metrics->call.status));
    if (report->plan.is_llm && metrics->llm_readings.count == 0)
        load_report_warn(report, "the server's metrics have no queue depth of vLLM, SGLang or llama.cpp");
    if (!report->plan.is_llm && metrics->readings.count == 0)
        load_report_warn(report,
                         "the server's metrics have no GPU gauges, such as %s, so those cells are empty",
                         gauge_names[0]);
    return true;
}

int64_t server_metrics_tick(struct server_metrics *metrics, int64_t now)
{
    if (!metrics->transport)
        return INT64_MAX;
    if (now >= metrics->next_scrape_ns) {
        metrics->next_scrape_ns = now + metrics->interval_ns;
        if (!metrics->is_scraping) {
            metrics->is_scraping = true;
            metrics->transport->start(metrics->transport, &metrics->call);
        }
    }
    return metrics->next_scrape_ns;
}

void server_metrics_refresh(struct server_metrics *metrics, struct client *client)
{
    if (metrics->is_scraping)
        metrics->transport->cancel(metrics->transport, &metrics->call);
    client_call(client, metrics->transport, &metrics->call);
    metrics->call.on_done = take_scrape;
    metrics->call.context = metrics;
    take_scrape(&metrics->call);
}

void server_metrics_forget(struct server_metrics *metrics, int64_t ns)
{
    size_t kept = 0;
    array_for_each (reading, &metrics->readings) {
        if (reading->at_ns >= MIN(ns, array_last(&metrics->readings)->at_ns))
            metrics->readings.items[kept++] = *reading;
    }
    metrics->readings.count = kept;
}

static int by_uuid(const void *left, const void *right)
{
    return strcmp(((const struct gpu_figures *)left)->uuid, ((const struct gpu_figures *)right)->uuid);
}

/* The readings of one gauge of one GPU. */
struct gauge_tally {
    double count, sum, first, most;
};

static void tally_reading(struct gauge_tally *tally, const struct gpu_reading *reading, int64_t end_ns)
{
    /* A late reading counts only if there is no other. */
    if (tally->count > 0 && reading->at_ns > end_ns)
        return;
    if (tally->count == 0)
        tally->first = tally->most = reading->value;
    tally->count++;
    tally->sum += reading->value;
    tally->most = fmax(tally->most, reading->value);
}

static double figure_of(const struct gauge_tally *tally, enum gauge gauge)
{
    if (tally->count == 0)
        return NAN;
    if (gauge == GAUGE_MEMORY_TOTAL)
        return tally->first;
    if (gauge == GAUGE_MEMORY_USED)
        return tally->most;
    return tally->sum / tally->count;
}

void server_metrics_summarize(struct server_metrics *metrics, int64_t start_ns, int64_t end_ns,
                              struct load_level *level)
{
    server_metrics_forget(metrics, start_ns);
    struct gauge_tally(*tallies)[GAUGE_COUNT] = memory_new(pool_count(&metrics->uuids) + 1, sizeof *tallies);
    array_for_each (reading, &metrics->readings)
        tally_reading(&tallies[reading->gpu][reading->gauge], reading, end_ns);
    struct gpu_figures *gpus =
        arena_new(&metrics->report->arena, struct gpu_figures, pool_count(&metrics->uuids));
    for (uint32_t id = 0; id < pool_count(&metrics->uuids); id++) {
        gpus[id].uuid = arena_strdup(&metrics->report->arena, pool_text(&metrics->uuids, id));
        for (enum gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
            gpus[id].gauges[gauge] = figure_of(&tallies[id][gauge], gauge);
    }
    free(tallies);
    sort_items(gpus, pool_count(&metrics->uuids), sizeof *gpus, by_uuid);
    array_for_each (reading, &metrics->llm_readings) {
        if (reading->at_ns > start_ns && !isnan(reading->queue))
            array_push(&metrics->report->queue, (struct queue_reading){reading->at_ns, reading->queue});
    }
    level->gauges = gauge_log_summarize(&metrics->llm_readings, start_ns, end_ns);
    level->gpus = gpus;
    level->gpu_count = pool_count(&metrics->uuids);
}

void server_metrics_close(struct server_metrics *metrics)
{
    if (metrics->is_scraping)
        metrics->transport->cancel(metrics->transport, &metrics->call);
    if (metrics->transport)
        metrics->transport->close(metrics->transport);
    call_free(&metrics->call);
    array_free(&metrics->head);
    array_free(&metrics->readings);
    array_free(&metrics->llm_readings);
    pool_free(&metrics->uuids);
    endpoint_free(&metrics->endpoint);
}
