#include "load/capacity.h"

#include <math.h>

double level_steady_tokens(const struct load_level *level)
{
    if (level->tokens.counts.output == NO_VALUE)
        return NAN;
    /* Chats in step have no drain to leave out: their last replies are their longest turns. */
    if (level->is_open_loop || level->is_in_step || !(level->steady_output_throughput > 0))
        return level_per_second(level, level->tokens.counts.output);
    return level->steady_output_throughput;
}

double level_steady_requests(const struct load_level *level)
{
    if (level->tokens.counts.output <= 0)
        return level_per_second(level, level->requests);
    return level_steady_tokens(level) * (double)level->requests / (double)level->tokens.counts.output;
}

double level_rank(const struct load_plan *plan, const struct load_level *level)
{
    if (plan->mode == LOAD_CONCURRENCY && level->tokens.counts.output > 0)
        return level_steady_tokens(level);
    return level_steady_requests(level);
}

/* Whether the server could go on like that: its queue did not grow, and it turned next to nothing away. */
static bool level_is_sustained(const struct load_level *level)
{
    return level->requests > 0 && level->is_stable && level->outcome != LEVEL_BROKEN &&
           !level->is_overloaded && !level_turns_away(level);
}

static bool is_candidate(const struct load_plan *plan, const struct load_level *level, bool needs_limits)
{
    return level_is_sustained(level) && !level_is_over_latency(level, plan) &&
           (!needs_limits || level_meets_limits(level, &plan->limits));
}

static const struct load_level *find_most(const struct load_report *report, bool needs_limits)
{
    const struct load_plan *plan = &report->plan;
    const struct load_level *most = NULL;
    array_for_each (level, &report->levels) {
        if (is_candidate(plan, level, needs_limits) &&
            (!most || level_rank(plan, level) > level_rank(plan, most)))
            most = level;
    }
    return most;
}

struct capacity capacity_find(const struct load_report *report)
{
    const struct load_plan *plan = &report->plan;
    struct capacity capacity = {.is_within_limits = plan->limits.text && find_most(report, true)};
    capacity.best = capacity.most = find_most(report, capacity.is_within_limits);
    if (!capacity.most)
        return capacity;
    double least_rank = NEAR_SHARE * level_rank(plan, capacity.most);
    array_for_each (level, &report->levels) {
        if (is_candidate(plan, level, capacity.is_within_limits) && level->level < capacity.best->level &&
            level_rank(plan, level) >= least_rank)
            capacity.best = level;
    }
    const struct load_level *beyond = NULL;
    bool has_plateau = false;
    array_for_each (level, &report->levels) {
        /* A rate that is kept up shows no limit, and nor does a concurrency that is hardly higher. */
        bool is_on_plateau =
            plan->mode == LOAD_CONCURRENCY && NEAR_SHARE * NEAR_SHARE * level->level > capacity.best->level;
        bool is_too_much =
            level->level > capacity.most->level && !is_candidate(plan, level, capacity.is_within_limits);
        capacity.is_reached |= is_on_plateau || is_too_much;
        has_plateau |= is_on_plateau && !is_too_much;
        if (is_too_much && (!beyond || level->level < beyond->level))
            beyond = level;
    }
    double next = capacity.most->level + (plan->mode == LOAD_CONCURRENCY);
    if (beyond && !has_plateau && NEAR_SHARE * NEAR_SHARE * beyond->level > next)
        capacity.far_limit = beyond;
    return capacity;
}
