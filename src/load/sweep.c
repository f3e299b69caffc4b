#include "load/sweep.h"

#include <math.h>

enum result { PASSED, FAILED, ENDED };

static enum result try_level(struct meter *meter, double value)
{
    const struct load_level *level = meter_must_stop(meter) ? NULL : measure_level(meter, value);
    if (!level || level->outcome == LEVEL_EMPTY || meter_must_stop(meter))
        return ENDED;
    return level->outcome == LEVEL_STABLE ? PASSED : FAILED;
}

static void search(struct meter *meter, const struct load_plan *plan)
{
    double low = plan->start, high = plan->end;
    if (try_level(meter, low) != PASSED || low == high || try_level(meter, high) != FAILED)
        return;
    while (high - low > plan->step) {
        double middle = plan->mode == LOAD_CONCURRENCY ? floor((low + high) / 2) : (low + high) / 2;
        enum result result = middle > low && middle < high ? try_level(meter, middle) : ENDED;
        if (result == ENDED)
            return;
        *(result == PASSED ? &low : &high) = middle;
    }
}

static void climb(struct meter *meter, const struct load_plan *plan)
{
    double value = plan->start;
    for (int64_t done = 1; try_level(meter, value) == PASSED; done++) {
        /* Rounded in decimal, so that 0.1:0.3:0.1 ends with 0.3. */
        char rounded[32];
        snprintf(rounded, sizeof rounded, "%.12g", plan->start + (double)done * plan->step);
        value = strtod(rounded, NULL);
        if (plan->end != 0 && value > plan->end)
            return;
    }
}

void sweep_run(struct meter *meter)
{
    const struct load_plan *plan = &meter->report->plan;
    meter_meet_others(meter, false);
    (plan->is_binary_search ? search : climb)(meter, plan);
    /* Others may have more levels. */
    while (!meter_meet_others(meter, true))
        continue;
}
