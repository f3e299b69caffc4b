/* The simulated users of a closed loop, each with one request in flight. They may start one after another,
 * and one that the server turned away backs off. */
#pragma once

#include "base/array.h"

#include <stdint.h>

/* The generator owns it. users_start fills it, and array_free frees its back_offs. */
struct users {
    size_t count;              /* 0 in an open loop */
    int64_t start_ns, ramp_ns; /* user k starts ramp_ns * k / count after the start */
    ARRAY(struct back_off {
        int64_t since_ns;
        int64_t length_ns; /* 0 for the usual */
    }) back_offs;
    int64_t backed_off_ns; /* the sum of the back_offs that are over */
};

void users_start(struct users *users, size_t count, int64_t ramp_ns, int64_t now);

/* How many may have a request in flight now. `change_ns` is set to when that next grows, or to INT64_MAX. */
size_t users_count_open(struct users *users, int64_t now, int64_t usual_back_off_ns, int64_t *change_ns);

/* The share of the users' time, up to `end_ns`, that they spent backing off. */
double users_back_off_share(const struct users *users, int64_t end_ns);
