/* The queue, cache use and preemptions that vLLM, SGLang and llama.cpp export. A zeroed log is empty. */
#pragma once

#include "load/token_figures.h"
#include "metrics/read/prometheus.h"

/* One scrape. A figure is NaN if the scrape lacks it. */
struct gauge_reading {
    int64_t at_ns;
    double queue;                        /* requests waiting, summed over the series */
    double cache;                        /* the share in use of the fullest KV cache */
    double preemptions;                  /* a counter, summed over the series */
    double hits, queries;                /* counters of the prefix cache's tokens, summed over the series */
    double hit_rate_sum, hit_rate_count; /* of the series of SGLang's gauge */
};

typedef ARRAY(struct gauge_reading) gauge_log;

/* Samples of one scrape have one time. */
void gauge_log_add(gauge_log *log, const struct metric_sample *sample, int64_t at_ns);

/* Counters run from the last scrape before the start to the first after the end. It drops the older
 * readings. */
struct server_gauges gauge_log_summarize(gauge_log *log, int64_t start_ns, int64_t end_ns);
