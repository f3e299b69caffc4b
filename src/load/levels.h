/* What `laptime load` is to measure, and what it measured at each level of load. */
#pragma once

#include "base/no_value.h"
#include "base/text.h"
#include "base/units.h"
#include "load/token_figures.h"

/* A closed loop, or an open one with a rate or with listed gaps. */
enum load_mode { LOAD_CONCURRENCY, LOAD_RATE, LOAD_INTERVALS };

/* A level is stable when its last STABLE_WINDOWS windows agree. */
enum { STABLE_WINDOWS = 3, MAX_PERCENTILES = 5 };

/* Which levels to measure, and how. The command line fills it, and the session adjusts the report's copy. */
struct load_plan {
    enum load_mode mode;
    double start; /* the first level: a concurrency, or requests per second */
    double end;   /* the last level; 0 to go on until a limit is missed */
    double step;
    bool is_binary_search;
    double gap_shape; /* of the gamma distribution of the gaps at a rate: 1 is Poisson, and 0 is constant */
    int64_t seed;     /* for those gaps */
    bool is_async;    /* at the last window, stable throughput alone will do */
    int64_t batch_size;
    int64_t latency_limit_ms; /* 0 for none */
    int64_t percentile;       /* the latency that decides; -1 for the mean */

    bool counts_requests;     /* windows end by a count, not by time */
    int64_t interval_ms;      /* a time window lasts 1.2 times this */
    int64_t window_requests;  /* the fewest in a count window */
    double stability_percent; /* how far windows may differ and still agree */
    int64_t max_windows;
    int64_t request_count; /* 0 to measure in windows */
    int64_t warm_up_count;
    int64_t duration_ns; /* how long each level sends; 0 for no limit */
    int64_t ramp_ns;     /* how long the load takes to rise before each level */
    double schedule_speed;
    int64_t turns, think_ns; /* of a chat, for the choice of counts */
    double cancel_percent;   /* of requests whose connection is closed */
    int64_t cancel_after_ns;

    struct service_limits limits;
    bool is_llm;
    bool has_script;     /* its requests come from --input-data, and are measured as perf_analyzer does */
    bool chooses_counts; /* laptime sets `request_count` for each level */
    bool chooses_levels; /* laptime doubles the concurrency, and ignores the range */
    bool has_sessions;   /* --session-concurrency was given */
    bool has_fixed_schedule;
    bool expects_cache_hits; /* prompts share a prefix on purpose */
};

/* What Triton's statistics time. STAGE_SUCCESS is a whole request. */
enum stage {
    STAGE_SUCCESS,
    STAGE_QUEUE,
    STAGE_INPUT,
    STAGE_INFER,
    STAGE_OUTPUT,
    STAGE_CACHE_HIT,
    STAGE_CACHE_MISS,
    STAGE_COUNT
};

/* A server's own statistics of one model. In a list, the steps of an ensemble follow it. */
struct model_statistics {
    const char *name;
    const char *version; /* "" if it is not known */
    size_t depth;        /* 0 for the model under load, and one more for a step than for its ensemble */
    bool has_cache;
    int64_t inference_count;
    int64_t execution_count;
    struct stage_total {
        int64_t count;
        int64_t ns;
    } stages[STAGE_COUNT];
};

enum gauge { GAUGE_UTILISATION, GAUGE_POWER, GAUGE_MEMORY_USED, GAUGE_MEMORY_TOTAL, GAUGE_COUNT };

/* One GPU during a level. */
struct gpu_figures {
    const char *uuid;
    double
        gauges[GAUGE_COUNT]; /* mean utilisation and power, most memory used, total memory; NaN if absent */
};

/* The failures of one kind in a level. */
struct error_tally {
    const char *kind;
    const char *first_words; /* why the first of them failed */
    int64_t count;
};

/* The figures of one window, as it ends. "Pass" is perf_analyzer's word. */
struct pass {
    int64_t number;
    double throughput;
    int64_t latency_ns; /* the mean or the plan's percentile; NO_VALUE if nothing succeeded */
    int64_t deviation_ns;
};

enum level_outcome { LEVEL_STABLE, LEVEL_UNSTABLE, LEVEL_OVER_LIMIT, LEVEL_EMPTY, LEVEL_BROKEN };

/* Figures of the requests that succeeded in the level's last windows. A time is NO_VALUE if there were none.
 * measure_level fills it, and it points into the report's arena. */
struct load_level {
    double level; /* the concurrency, or requests per second */
    enum level_outcome outcome;
    bool is_stable;            /* its windows agreed, even if it is over the limit */
    bool has_unstable_latency; /* it was accepted on its throughput alone, being asynchronous */
    bool is_open_loop;
    bool is_in_step;      /* its chats were all alike, so they began and ended together */
    bool is_overloaded;   /* a language model's queue kept growing, however well the windows agreed */
    const char *failure;  /* why the load could not go on, or NULL */
    int64_t window_count; /* all that were measured, not only the last */
    int64_t duration_ns;
    int64_t requests;
    int64_t sequences; /* that ended */
    int64_t responses;
    double throughput; /* inferences per second */

    /* Latency runs from when a request was due to its last response. */
    int64_t latency_ns; /* the mean or the plan's percentile */
    int64_t mean_ns, deviation_ns, min_ns, max_ns;
    size_t percentile_count;
    struct percentile {
        int64_t percent;
        int64_t ns;
    } percentiles[MAX_PERCENTILES];
    int64_t first_response_ns; /* the mean time to the first response */
    int64_t call_ns;           /* the mean latency from when a request was really sent */
    int64_t send_ns;           /* the mean time to send or encode a request */
    int64_t receive_ns;        /* the mean time to receive or decode a reply */

    int64_t sent;
    int64_t sending_ns;         /* how long requests were being sent */
    int64_t cancelled;          /* on purpose; they are neither successes nor failures */
    int64_t delayed;            /* sent over a millisecond late */
    int64_t lag_ns, max_lag_ns; /* the mean and the longest time from due to sent */
    double client_cpu;          /* laptime's own use, as a share of one core */

    /* Failures are counted over the whole level, warm-up included. */
    int64_t errors;
    int64_t refusals;      /* errors with HTTP 429 */
    double back_off_share; /* of the time of a closed loop's users, after such errors */
    int64_t finished;      /* failed ones included */
    const struct error_tally *error_kinds;
    size_t error_kind_count;

    const struct model_statistics *models; /* NULL if the server gave none */
    size_t model_count;
    const struct gpu_figures *gpus; /* in order of UUID */
    size_t gpu_count;

    struct token_figures tokens;
    double steady_output_throughput; /* from the first send to the last; NaN if that says nothing */
    struct server_gauges gauges;
};

/* All results of a run. The session owns it, and the writers read it. A zeroed report is empty. */
struct load_report {
    struct arena arena;
    struct load_plan plan;
    const char *model;
    const char *protocol;
    const char *endpoint;    /* of a language model */
    const char *workload;    /* the settings that shape a language model's requests, or NULL */
    int64_t trial_ns;        /* how long one request took, if laptime chooses the counts */
    const char *format_note; /* how tensors are sent, where that took finding out; or NULL */
    bool is_decoupled;
    bool has_sequences;
    bool has_cache; /* the model or one of its steps has a response cache */
    bool has_gpu_metrics;
    ARRAY(struct load_level) levels;       /* in the order run */
    ARRAY(struct request_record) requests; /* of a language model, by level and due time */
    ARRAY(struct queue_reading) queue;     /* of a language model, during the levels */
    double interrupted_level;              /* the first that an interrupt left with no figures, or 0 */
    int64_t error_count;
    text_list warnings;
};

/* Whether over 1% of the requests were sent late. */
static inline bool level_fell_behind(const struct load_level *level)
{
    return level->delayed * 100 > level->sent;
}

/* Whether over 1% of the requests failed. Turning requests away keeps the rest quick, so such a level's
 * latency is no measure of what the server takes. */
static inline bool level_loses_requests(const struct load_level *level)
{
    return level->errors * 100 > level->finished;
}

/* Whether the server had no room for the level. A user that backs off after a refusal sends little, so a few
 * refusals can stand for much of the load. One failure is chance, however few the requests. */
static inline bool level_is_refused(const struct load_level *level)
{
    return level->refusals > 1 && (level->refusals * 100 > level->finished || level->back_off_share > 0.05);
}

static inline bool level_turns_away(const struct load_level *level)
{
    return level_is_refused(level) || (level->errors > 1 && level_loses_requests(level));
}

/* Whether it reached --latency-threshold. */
static inline bool level_is_over_latency(const struct load_level *level, const struct load_plan *plan)
{
    return plan->latency_limit_ms && level->latency_ns / NS_PER_MS >= plan->latency_limit_ms;
}

static inline bool level_meets_limits(const struct load_level *level, const struct service_limits *limits)
{
    return !limits->text || 100 * level->tokens.good_share >= limits->percent - 1e-9;
}

/* Whether missing the limits ends the search. Otherwise every level is measured, and goodput is only
 * reported. */
static inline bool load_plan_seeks_goodput(const struct load_plan *plan)
{
    return plan->limits.text && (plan->is_binary_search || plan->chooses_levels || plan->end == 0);
}

static inline int64_t stage_mean_ns(const struct model_statistics *model, enum stage stage)
{
    if (model->stages[stage].count == 0)
        return 0;
    return model->stages[stage].ns / model->stages[stage].count;
}

static inline double level_per_second(const struct load_level *level, int64_t count)
{
    if (level->duration_ns <= 0)
        return 0;
    return (double)count * 1e9 / (double)level->duration_ns;
}

/* The percents that are reported, in order. Returns how many. */
size_t load_plan_percents(const struct load_plan *plan, int64_t percents[MAX_PERCENTILES]);

/* NO_VALUE if the level has no such percentile. */
int64_t level_percentile_ns(const struct load_level *level, int64_t percent);

const char *level_outcome_name(enum level_outcome outcome);

/* NULL if no level is stable. */
const struct load_level *load_report_first_stable(const struct load_report *report);

/* The level at which an interrupt or a failure ended the run early, or 0. */
double load_report_unfinished_level(const struct load_report *report);

/* Whether every stable level has the server's statistics. */
bool load_report_has_statistics(const struct load_report *report);

/* "concurrency" or "rate". */
const char *load_mode_name(enum load_mode mode);

/* As "concurrency 4". */
const char *load_level_name(struct arena *arena, const struct load_plan *plan, double level);

/* The same warning is kept once. */
__attribute__((format(printf, 2, 3))) void load_report_warn(struct load_report *report, const char *format,
                                                            ...);

void load_report_free(struct load_report *report);
