/* What the other operations of a trace show of the machine, with which they shared their process. */
#pragma once

#include "base/array.h"

#include <stdbool.h>

/* An operation that both sides have, other than the one that is judged. */
struct other_op {
    double change; /* the logarithm of cmp over ref */
    double ref_ns;
    bool is_interpreted; /* its self time is Python's, not a kernel's */
};

typedef ARRAY(struct other_op) other_ops;

/* How an operation would have changed if only the machine had. */
struct op_control {
    double change;
    double deviation; /* of the others around their middle; NaN if they are too few to tell */
};

struct op_control op_control_of(const other_ops *others, bool is_interpreted);

/* The part of `change` that the control does not account for. It is never more, nor of the other sign. */
double op_control_excess(struct op_control control, double change);
