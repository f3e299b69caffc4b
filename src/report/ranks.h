/* The ranks of one job side by side. Clocks differ between hosts, so only durations are used. */
#pragma once

#include "summary/summary.h"

/* One rank: a recording, or one device of a file into which ranks were merged. */
struct rank_row {
    int64_t rank;
    const char *host;   /* NULL if it is not known */
    const char *device; /* NULL if it has none */
    const char *file;
    int64_t step_ns;        /* the mean; NO_VALUE but in the table `ranks`, which alone needs it */
    int64_t own_ns;         /* outside exposed communication, over all that the overview covers */
    int64_t wait_ns;        /* in collectives, for their last rank; NO_VALUE if none could be matched */
    int64_t caused_wait_ns; /* of the others, in collectives where it came last */
    const struct recording *recording;
    const struct device *merged; /* in a file of several ranks; otherwise NULL */
};

/* ranks_of fills it, in the arena. It points into the summary. */
struct job {
    struct rank_row *rows; /* by rank */
    size_t count;
    int64_t repeated_rank; /* or NO_VALUE. Nothing is matched if there is one */
};

struct job ranks_of(struct arena *arena, const struct summary *summary);

/* Whether each of the group's collectives is known on two ranks or more. */
static inline bool group_is_matched(const struct group *group, const struct job *job)
{
    return job->repeated_rank == NO_VALUE && !group->is_mismatched && group->members >= 2 &&
           (group->size == 0 || group->members <= group->size) && (size_t)group->members <= job->count;
}
