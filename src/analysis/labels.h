/* Short names for people. */
#pragma once

#include "base/text.h"
#include "core/table.h"

/* Labels each kernel with its function, and with as few of its template arguments as tell it from the
 * others: "vectorized_elementwise_kernel<GeluCUDAKernelImpl>". Different names get different labels. */
void labels_shorten_kernels(struct arena *arena, struct name *const *names, size_t count);

/* "<built-in method add_ of Tensor object at 0x7f3e>" as "Tensor.add_()", the same for every object.
 * Any other name stays as it is. */
const char *labels_fold_built_in(struct arena *arena, const char *name);
