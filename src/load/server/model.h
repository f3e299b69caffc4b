/* What the server says of the model. Only metadata is required: Triton's extensions add to it. */
#pragma once

#include "load/client.h"
#include "load/levels.h"

/* An input or output, as the model declares it. */
struct model_tensor {
    const char *name;
    const struct datatype *type;
    struct shape shape; /* of one item, so without the dimension of the batch */
    bool is_batched;    /* its first dimension was the batch's, and has been taken off `shape` */
    bool is_optional;
    bool is_shape_tensor; /* Triton's: its values are a shape */
};

typedef ARRAY(struct model_tensor) model_tensor_list;

/* What the user adds to the server's description. */
struct model_options {
    text_list shapes;           /* "NAME:d1,d2" */
    text_list tensors;          /* "NAME:TYPE:d1,d2", for inputs that the metadata lacks */
    text_list composing_models; /* "NAME" or "NAME:VERSION" */
};

/* model_describe fills a zeroed one. */
struct model {
    model_tensor_list inputs;
    model_tensor_list outputs;
    int64_t max_batch_size;  /* 0 if it takes no batches */
    bool has_statistics;     /* the server has Triton's extension for them */
    bool has_binary_tensors; /* the server says that it takes them */
    bool has_sequences;
    bool is_decoupled;                   /* a request may get any number of responses */
    ARRAY(struct model_statistics) tree; /* the model and its steps, depth first, with no figures */
};

/* Strings go in the report's arena. Free the model whatever the result. */
bool model_describe(struct model *model, struct client *client, const struct model_options *options,
                    struct load_report *report, struct error *err);

/* NULL if there is none. */
struct model_tensor *model_find(const model_tensor_list *tensors, const char *name);

void model_free(struct model *model);
