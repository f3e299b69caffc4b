/* Which step a span belongs to. A host span belongs to the step in which it starts, on any thread of the
 * process, and device work to the step of its launch. Where steps overlap, the later one wins. */
#pragma once

#include "core/summary.h"
#include "core/trace.h"

#define NO_STEP UINT32_MAX

struct step_index {
    ARRAY(struct step_stretch {
        uint32_t process;
        uint32_t step;
        int64_t start_ns;
        int64_t end_ns;
    }) stretches; /* in order, and without overlap in a process */
    size_t recent;
    ARRAY(struct launch {
        int64_t start_ns;
        uint32_t step;
        bool exists;
    }) launches; /* by link */
};

/* Sorts the trace's steps, lists them in the recording, and counts device work that precedes its launch
 * as damage. */
void steps_index(struct trace *trace, struct recording *recording, struct step_index *index);

/* An index in the recording's steps, or NO_STEP. Fastest when asked in order of time. */
uint32_t steps_find(struct step_index *index, const struct trace *trace, const struct track *track,
                    const struct span *span);

void steps_free(struct step_index *index);
