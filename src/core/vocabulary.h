/* The terms in which every trace is described, whatever wrote it. */
#pragma once

#include <stdint.h>

/* An integer that does not exist, such as the rank of a single process. */
#define NO_VALUE INT64_MIN

/* Layers are separate views of the same time: self times add up within one, never across two. */
enum layer {
    LAYER_DEVICE, /* kernels, copies and fills */
    LAYER_HOST,
    LAYER_PYTHON,
    LAYER_DEVICE_ANNOTATION, /* ranges drawn on a device, which occupy nothing */
    LAYER_DEVICE_SYNC,
    LAYER_OVERHEAD, /* the profiler's own */
    LAYER_COUNT,
};

/* Each layer up to this one holds work. The others only describe it. */
#define LAST_WORK_LAYER LAYER_PYTHON

enum producer { PRODUCER_UNKNOWN, PRODUCER_PYTORCH, PRODUCER_ONNX_RUNTIME, PRODUCER_XLA, PRODUCER_CLANG };

/* What sort of work an operation does. analysis/kinds.c decides. */
enum kind {
    KIND_OTHER,
    KIND_MATMUL,
    KIND_CONVOLUTION,
    KIND_ATTENTION,
    KIND_NORMALISATION,
    KIND_SOFTMAX,
    KIND_POOLING,
    KIND_LOSS,
    KIND_INDEXING,
    KIND_REDUCTION,
    KIND_SORT,
    KIND_RANDOM,
    KIND_ELEMENTWISE,
    KIND_FUSION,
    KIND_COPY,
    KIND_VIEW,
    KIND_MEMORY,
    KIND_COMMUNICATION,
    KIND_OPTIMISER,
    KIND_DATA_LOADING,
    KIND_AUTOGRAD,
    KIND_COMPILATION,
    KIND_SETUP,
    KIND_RUNTIME,
    KIND_LAUNCH,
    KIND_SYNC, /* the host waiting for a device */
    KIND_WAIT,
    KIND_PROFILER,
    KIND_ANNOTATION,
    KIND_PYTHON,
    KIND_PARSING,
    KIND_TEMPLATES,
    KIND_OPTIMISATION,
    KIND_CODE_GENERATION,
    KIND_COUNT,
};

const char *layer_name(enum layer layer);
const char *producer_name(enum producer producer);
const char *kind_name(enum kind kind);
