#include "compare/traces/op_controls.h"

#include <math.h>

/* From this many other rows, their scatter says how far one row moves by chance. */
enum { LEAST_ROWS_FOR_SCATTER = 4 };
/* It is the distance within which this share of their time lies, which for a normal distribution is so many
 * deviations. */
#define SCATTER_SHARE 0.9
#define DEVIATIONS_IN_SCATTER 1.645

/* A busy neighbour takes caches and branch predictors, which an interpreter lives on and a kernel's loop
 * hardly needs. So Python may move this many times as far as the kernels, up to this factor. */
#define INTERPRETER_SENSITIVITY 5.0
#define MOST_INTERPRETER_FACTOR 2.0

static int by_change(const void *left, const void *right)
{
    return COMPARE(((const struct other_op *)left)->change, ((const struct other_op *)right)->change);
}

/* The least change up to which the times add up to `share` of all, or `otherwise`. It sorts the list. */
static double quantile_by_time(other_ops *ops, double share, double otherwise)
{
    double all_ns = 0;
    array_for_each (op, ops)
        all_ns += op->ref_ns;
    array_sort(ops, by_change);
    double reached_ns = 0;
    for (size_t i = 0; i < ops->count && reached_ns < share * all_ns; i++) {
        otherwise = ops->items[i].change;
        reached_ns += ops->items[i].ref_ns;
    }
    return otherwise;
}

static double median_of_three(double a, double b, double c)
{
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

/* As far as the rest of Python moved, if the kernels bear that out. */
static double interpreter_change(const other_ops *others)
{
    other_ops interpreted = {0};
    double kernels_ns = 0, weighted_change = 0;
    array_for_each (op, others) {
        if (op->is_interpreted) {
            array_push(&interpreted, *op);
        } else {
            kernels_ns += op->ref_ns;
            weighted_change += op->ref_ns * op->change;
        }
    }
    double most = log(MOST_INTERPRETER_FACTOR);
    double limit = kernels_ns > 0
                       ? median_of_three(-most, most, INTERPRETER_SENSITIVITY * weighted_change / kernels_ns)
                       : 0;
    double change = median_of_three(0, limit, quantile_by_time(&interpreted, 0.5, limit));
    array_free(&interpreted);
    return change;
}

struct op_control op_control_of(const other_ops *others, bool is_interpreted)
{
    other_ops ops = {0};
    array_for_each (op, others)
        array_push(&ops, *op);
    struct op_control control = {quantile_by_time(&ops, 0.5, 0), NAN};
    array_for_each (op, &ops)
        op->change = fabs(op->change - control.change);
    if (ops.count >= LEAST_ROWS_FOR_SCATTER)
        control.deviation = quantile_by_time(&ops, SCATTER_SHARE, NAN) / DEVIATIONS_IN_SCATTER;
    array_free(&ops);
    double further = is_interpreted ? interpreter_change(others) : 0;
    if (fabs(further) > fabs(control.change))
        control.change = further;
    return control;
}

double op_control_excess(struct op_control control, double change)
{
    return median_of_three(0, change, change - control.change);
}
