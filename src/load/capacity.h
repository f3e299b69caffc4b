/* What the levels of a language model's load say that the server can take. */
#pragma once

#include "load/levels.h"

/* A level is as good as the one with the most throughput if it has this share of it. */
#define NEAR_SHARE 0.9

/* capacity_find makes it. Its levels are the report's, and each is NULL if there is none. */
struct capacity {
    const struct load_level *most; /* the sustained level with the most throughput */
    const struct load_level *best; /* the least sustained one that is as good; higher ones add only waiting */
    bool is_within_limits; /* those two are chosen among the levels that meet the limits of --goodput */
    bool is_reached;       /* a higher level than the best was measured, and gave no more */
    const struct load_level *far_limit; /* the least that was too much, if far above `most`; or NULL */
};

struct capacity capacity_find(const struct load_report *report);

/* Requests a second by which levels are ranked. In a closed loop it leaves out the last replies, which run
 * alone. */
double level_steady_requests(const struct load_level *level);

/* The same in output tokens; NaN if they are not known. */
double level_steady_tokens(const struct load_level *level);

/* Tokens in a closed loop, where levels can differ in their mix of lengths. Otherwise requests. */
double level_rank(const struct load_plan *plan, const struct load_level *level);
