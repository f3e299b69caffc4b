/* What is measured of a language model, beyond what is measured of any server. */
#pragma once

#include "base/no_value.h"
#include <stdint.h>

/* The distribution of some times. Each field is NO_VALUE if there were none. */
struct time_spread {
    int64_t min_ns, mean_ns, p50_ns, p90_ns, p99_ns, max_ns;
};

/* The limits of --goodput. A request is good if it meets them all, and 0 is no limit. */
struct service_limits {
    const char *text; /* as typed; NULL if there are none */
    int64_t ttft_ns;  /* on the time to first token */
    int64_t tpot_ns;  /* on the time per output token */
    int64_t gap_ns;   /* on the longest gap between token events */
    int64_t latency_ns;
    double percent; /* of requests that must be good */
};

/* Of one request, or summed over several. */
struct token_counts {
    int64_t input, cached, output; /* NO_VALUE if any request left it unknown */
    int64_t events;                /* events that carried tokens */
    int64_t bunched_events;        /* token events that came in one read with the one before */
    int64_t counted_by_events;     /* requests with no usage */
    int64_t stopped_short;         /* requests that gave fewer tokens than were asked for */
    int64_t untimed;               /* streams of several tokens with under two token events */
    int64_t bundled;               /* streams with far more tokens than events, and no count for the first */
    int64_t reconnects;            /* requests sent again because a kept connection had closed */
};

void token_counts_add(struct token_counts *sum, const struct token_counts *more);

/* The tokens of one level. token_window_summarize makes it. */
struct token_figures {
    struct token_counts counts;
    struct time_spread ttft;          /* time to first token */
    struct time_spread first_content; /* time to the first text of the answer, after any reasoning */
    struct time_spread tpot;          /* each request's time per output token */
    struct time_spread gap;           /* between token events */
    int64_t good_count;               /* requests that met the limits */
    double good_share;                /* of all requests, failed ones included */
};

/* From the server's own metrics; NaN if it lacks one. */
struct server_gauges {
    double queue_mean, queue_max, cache_max, preemptions, cache_hit_share;
};

/* One scrape's count of the requests that wait in the server. */
struct queue_reading {
    int64_t at_ns;
    double depth;
};

/* One measured request. A figure is NO_VALUE if it is not known, as all are of one that did not succeed. */
struct request_record {
    double level;
    uint64_t order; /* of sending */
    int64_t due_ns, end_ns;
    int64_t ttft_ns, tpot_ns, latency_ns;
    int64_t input_tokens, cached_tokens, output_tokens;
    int64_t turn;             /* in its chat, from 1 */
    double share_before_send; /* of its tokens that came before the last request that was sent while it
                                 streamed */
    const char *error;        /* the kind of failure, "cancelled", or NULL for a success */
};

/* The time to the first token, or to the reply if that is not streamed. */
static inline int64_t request_record_wait_ns(const struct request_record *record)
{
    return record->ttft_ns != NO_VALUE ? record->ttft_ns : record->latency_ns;
}
