#include "core/vocabulary.h"

const char *layer_name(enum layer layer)
{
    static const char *const names[LAYER_COUNT] = {
        [LAYER_DEVICE] = "device",           [LAYER_HOST] = "host",
        [LAYER_PYTHON] = "python",           [LAYER_DEVICE_ANNOTATION] = "device_annotation",
        [LAYER_DEVICE_SYNC] = "device_sync", [LAYER_OVERHEAD] = "overhead",
    };
    return names[layer];
}

const char *producer_name(enum producer producer)
{
    static const char *const names[] = {
        [PRODUCER_UNKNOWN] = "Chrome",
        [PRODUCER_PYTORCH] = "PyTorch",
        [PRODUCER_ONNX_RUNTIME] = "ONNX Runtime",
        [PRODUCER_XLA] = "JAX/XLA",
        [PRODUCER_CLANG] = "clang",
    };
    return names[producer];
}

const char *kind_name(enum kind kind)
{
    static const char *const names[KIND_COUNT] = {
        [KIND_OTHER] = "other",
        [KIND_MATMUL] = "matmul",
        [KIND_CONVOLUTION] = "convolution",
        [KIND_ATTENTION] = "attention",
        [KIND_NORMALISATION] = "normalisation",
        [KIND_SOFTMAX] = "softmax",
        [KIND_POOLING] = "pooling",
        [KIND_LOSS] = "loss",
        [KIND_INDEXING] = "indexing",
        [KIND_REDUCTION] = "reduction",
        [KIND_SORT] = "sort",
        [KIND_RANDOM] = "random",
        [KIND_ELEMENTWISE] = "elementwise",
        [KIND_FUSION] = "fusion",
        [KIND_COPY] = "copy",
        [KIND_VIEW] = "view",
        [KIND_MEMORY] = "memory",
        [KIND_COMMUNICATION] = "communication",
        [KIND_OPTIMISER] = "optimiser",
        [KIND_DATA_LOADING] = "data loading",
        [KIND_AUTOGRAD] = "autograd",
        [KIND_COMPILATION] = "compilation",
        [KIND_SETUP] = "setup",
        [KIND_RUNTIME] = "runtime",
        [KIND_LAUNCH] = "launch",
        [KIND_SYNC] = "sync",
        [KIND_WAIT] = "wait",
        [KIND_PROFILER] = "profiler",
        [KIND_ANNOTATION] = "annotation",
        [KIND_PYTHON] = "python",
        [KIND_PARSING] = "parsing",
        [KIND_TEMPLATES] = "templates",
        [KIND_OPTIMISATION] = "optimisation",
        [KIND_CODE_GENERATION] = "code generation",
    };
    return names[kind];
}
