#include "load/levels.h"

size_t load_plan_percents(const struct load_plan *plan, int64_t percents[MAX_PERCENTILES])
{
    size_t count = 0;
    for (int64_t percent = 1; percent < 100; percent++) {
        if (percent == 50 || percent == 90 || percent == 95 || percent == 99 || percent == plan->percentile)
            percents[count++] = percent;
    }
    return count;
}

int64_t level_percentile_ns(const struct load_level *level, int64_t percent)
{
    for (size_t i = 0; i < level->percentile_count; i++) {
        if (level->percentiles[i].percent == percent)
            return level->percentiles[i].ns;
    }
    return NO_VALUE;
}

const char *level_outcome_name(enum level_outcome outcome)
{
    static const char *const names[] = {"stable", "unstable", "over limit", "no replies", "failed"};
    return names[outcome];
}

const struct load_level *load_report_first_stable(const struct load_report *report)
{
    array_for_each (level, &report->levels) {
        if (level->outcome == LEVEL_STABLE)
            return level;
    }
    return NULL;
}

double load_report_unfinished_level(const struct load_report *report)
{
    if (report->interrupted_level > 0 || report->levels.count == 0)
        return report->interrupted_level;
    const struct load_level *last = array_last(&report->levels);
    return last->outcome == LEVEL_BROKEN || last->outcome == LEVEL_EMPTY ? last->level : 0;
}

bool load_report_has_statistics(const struct load_report *report)
{
    array_for_each (level, &report->levels) {
        if (level->outcome == LEVEL_STABLE && !level->models)
            return false;
    }
    return true;
}

const char *load_mode_name(enum load_mode mode)
{
    return mode == LOAD_CONCURRENCY ? "concurrency" : "rate";
}

const char *load_level_name(struct arena *arena, const struct load_plan *plan, double level)
{
    return arena_printf(arena, "%s %g", load_mode_name(plan->mode), level);
}

void load_report_warn(struct load_report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&report->arena, format, arguments);
    va_end(arguments);
    if (!text_list_has(&report->warnings, text))
        array_push(&report->warnings, text);
}

void load_report_free(struct load_report *report)
{
    array_free(&report->levels);
    array_free(&report->requests);
    array_free(&report->queue);
    array_free(&report->warnings);
    arena_free(&report->arena);
}
