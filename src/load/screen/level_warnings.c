#include "load/screen/level_warnings.h"

#include "base/units.h"

#include <inttypes.h>

/* Above this share of its core, over a long enough time to tell, laptime limits the load. */
#define BUSY_SHARE 0.85
#define LEAST_BUSY_NS (100 * NS_PER_MS)
/* A language model is so slow that a lag matters only from this fraction of the time to first token. */
enum { LLM_LAG_DIVISOR = 20 };

static void warn_of_tokens(struct load_report *report, const struct load_level *level)
{
    const struct token_counts *counts = &level->tokens.counts;
    if (counts->counted_by_events)
        load_report_warn(
            report,
            "the server gave no usage, so output tokens are counted as events, which may hold several each");
    if (counts->untimed)
        load_report_warn(
            report,
            "some streams had all their tokens in one event or in none, so they have no time per token; a limit on it is held against their whole latency, and is missed without any event");
    if (counts->bundled)
        load_report_warn(
            report,
            "some streams had over 1.5 tokens for each event, and no count of those in the first, so their time per token may be too low; vLLM gives that count with stream_options.continuous_usage_stats");
    if (counts->stopped_short)
        load_report_warn(
            report, "some replies had fewer tokens than were asked for, so the work was less than planned");
    if (counts->bunched_events * 10 > counts->events)
        load_report_warn(
            report,
            "over a tenth of the token events came in one read with another, so gaps between tokens are not the server's own; see --cols bunched_share");
    bool is_mostly_cached =
        (counts->input > 0 && counts->cached > counts->input / 2) || level->gauges.cache_hit_share > 0.5;
    if (is_mostly_cached && !report->plan.expects_cache_hits)
        load_report_warn(
            report,
            "most prompt tokens came from the server's cache, which flatters the time to first token");
}

static const char *why_late(const struct generator *generator)
{
    if (generator->held_back)
        return "--max-in-flight was reached";
    if (generator->sequences)
        return "their sequences were busy (see --num-of-sequences) or laptime could not keep up";
    return "laptime could not keep up";
}

void level_warnings_add(struct load_report *report, const struct load_level *level, const char *name,
                        const struct generator *generator, size_t abandoned)
{
    for_each (kind, level->error_kinds, level->error_kind_count)
        load_report_warn(report, "at %s, %" PRId64 " of %" PRId64 " requests failed: %s%s%s", name,
                         kind->count, level->finished, kind->kind, *kind->first_words ? ": " : "",
                         kind->first_words);
    warn_of_tokens(report, level);
    if (level->failure)
        load_report_warn(report, "the load was stopped at %s: %s", name, level->failure);
    if (level->client_cpu > BUSY_SHARE && level->duration_ns > LEAST_BUSY_NS)
        load_report_warn(
            report,
            "at %s laptime itself was the bottleneck: it used %.0f%% of its one core, so the server may take more",
            name, 100 * level->client_cpu);
    if (level_fell_behind(level) &&
        (!report->plan.is_llm || level->lag_ns > level->first_response_ns / LLM_LAG_DIVISOR))
        load_report_warn(
            report,
            "at %s, %s of the requests went out over 1 ms late, by %s at most, because %s; their latencies include that wait",
            name, format_share((double)level->delayed / (double)level->sent).text,
            format_duration(level->max_lag_ns).text, why_late(generator));
    if (abandoned && !generator->health.stop_reason)
        load_report_warn(
            report,
            "at %s, %zu request%s had no reply when the level ended; the server may be stuck, or still busy",
            name, abandoned, plural(abandoned));
}
