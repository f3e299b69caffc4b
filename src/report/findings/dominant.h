/* The one thing that has the most of the work: on the device if there is one, or else on the host. */
#pragma once

#include "summary/summary.h"

enum dominant_form {
    DOMINANT_OPERATION,
    DOMINANT_KERNEL, /* with its variants for other tile sizes */
    DOMINANT_KIND,   /* all kernels of a kind, where no operator says which belong together */
};

/* What dominant_of found, over what the overview covers. Its strings live in the arena or the summary. */
struct dominant {
    const char *name; /* NULL if there is none. Of a kind, the name of its largest kernel */
    enum kind kind;
    enum dominant_form form;
    int64_t calls; /* of an operator; 0 where only launches are known */
    int64_t launches;
    int64_t variants; /* distinct kernels, unless it is an operation */
    int64_t ns;
    double share;         /* of all work */
    double longest_share; /* of its time, in its longest call on the host; 0 if that is not known */
    double share_of_kind; /* that all of its kind has, on a device; otherwise 0 */
};

/* Communication, pageable copies and unfused attention have findings of their own, and are never it. */
struct dominant dominant_of(struct arena *arena, const struct summary *summary);
