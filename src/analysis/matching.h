/* Which benchmark of one side is which of the other. */
#pragma once

#include "base/error.h"
#include "core/comparison.h"

struct matching_options {
    text_list renames;    /* "OLD=>NEW", applied to the names of ref */
    text_list filters;    /* as for --filter */
    text_list benchmarks; /* exact names without parameters */
    text_list axes;       /* "N=V", "N=[V1,V2]" or "N[pow2]=20" */
};

/* Checks what can be checked before any input is read. */
bool matching_check(const struct matching_options *options, struct error *err);

/* Lists the matches in the order of cmp, and then what only ref has. It is an error if the filters leave
 * none that is on both sides. */
bool matching_match(struct comparison *comparison, const struct results *const sides[SIDE_COUNT],
                    const struct matching_options *options, struct error *err);

/* A benchmark's name among these results, which shows the optional settings that vary in them. */
struct pool matching_varying_settings(const struct results *const *sides, size_t side_count);
struct match matching_describe(struct arena *arena, const struct benchmark *benchmark,
                               const struct pool *varying);
