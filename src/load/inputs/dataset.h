/* The inputs to send, one step for each item of a batch: generated, or from JSON files or a folder.
 * A zeroed dataset is empty. */
#pragma once

#include "load/server/model.h"

/* What the user chose. */
struct dataset_options {
    text_list sources;       /* "random", "zero", JSON files or a folder */
    int64_t string_length;   /* of generated strings */
    const char *string_data; /* the value of every generated string, or NULL for random ones */
};

/* The tensors of one item of a batch, in the dataset's arena. */
struct step {
    struct tensor *inputs;   /* one for each of the model's inputs */
    struct tensor *expected; /* one for each of the model's outputs, or NULL */
};

/* dataset_load fills it. It borrows the tensors' names from the model. */
struct dataset {
    struct arena arena;
    ARRAY(struct step) steps;
    ARRAY(struct step_range {
        size_t first;
        size_t count;
    }) streams; /* runs of steps; a sequence follows one of them */
    bool is_generated;
    bool has_streams;      /* the files gave lists of lists */
    bool has_expectations; /* some step has outputs to validate */
};

/* Free the dataset whatever the result. */
bool dataset_load(struct dataset *dataset, const struct model *model, const struct dataset_options *options,
                  struct error *err);

/* For the readers: a copy of `bytes` as the tensor that `spec` describes. `shape` overrides the model's, and
 * may be NULL. An input must have as many elements as its shape. */
bool dataset_fill(struct dataset *dataset, struct tensor *tensor, const struct model_tensor *spec,
                  const struct shape *shape, struct slice bytes, bool is_input, struct error *err);

/* Appends the steps of one of perf_analyzer's input files. */
bool dataset_read_json(struct dataset *dataset, const struct model *model, const char *path,
                       struct error *err);

void dataset_free(struct dataset *dataset);
