/* The tables of work by where it came from: launch calls, operators, modules, phases and operator types; and
 * its FLOPs. */
#pragma once

#include "report/view.h"

view_maker view_launches, view_gpu_ops, view_kernels, view_flops, view_shapes, view_modules, view_phases,
    view_op_types;

/* As "613 TFLOP/s"; NaN if there is no time. */
struct figure flop_rate(struct arena *arena, const struct flop_sums *sums);

/* Without the inputs at the end that are no tensors, and so have no shape. NULL if the text is no list. */
const char *label_of_shapes(struct arena *arena, const char *shapes);
