/* When the requests of an open loop fall due. No response ever moves those times. */
#pragma once

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

/* Set `shape` or `gaps_ns`, or neither for constant gaps. The generator owns it. */
struct schedule {
    double shape;          /* of the gamma distribution of the gaps: 1 is Poisson, and less is burstier */
    uint64_t first_seed;   /* with which each level starts */
    ARRAY(double) gaps_ns; /* from a file; the list repeats */

    int64_t due_ns; /* of the next request */
    int64_t start_ns;
    double elapsed_ns; /* from `start_ns` to `due_ns`; not rounded, so that the rate does not drift */
    double mean_gap_ns;
    double ramp_ns; /* the rate rises from 0 over this time */
    uint64_t seed;
    size_t next_gap;
};

/* Reads one number of microseconds a line, and gives the requests per second that they come to. */
bool schedule_read(struct schedule *schedule, const char *path, double *rate, struct error *err);

/* The first request falls due one gap after `now`. `rate` is requests per second. */
void schedule_start(struct schedule *schedule, double rate, int64_t ramp_ns, int64_t now);

/* Call it after schedule_start. Scales random gaps so that `count` requests come at exactly the rate; a
 * hundred Poisson gaps are otherwise a tenth off it. */
void schedule_fit(struct schedule *schedule, int64_t count);

void schedule_advance(struct schedule *schedule);
