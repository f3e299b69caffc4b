/* The dataset as requests, each encoded once. A zeroed set is empty. */
#pragma once

#include "load/inputs/dataset.h"

/* requests_build fills it. It borrows from the dataset and the model, and the session frees its arena. */
struct requests {
    struct arena arena;
    struct payload *payloads; /* in the order in which they are sent; with a batch of one, by step */
    size_t count;
    size_t input_bytes;  /* the size of shared memory for the inputs of all payloads */
    size_t output_bytes; /* the size of shared memory for the outputs of one request */
};

/* Forms the batches, and tells the client which outputs to ask for. An output whose size is not known gets
 * `output_size` bytes of shared memory. */
bool requests_build(struct requests *requests, const struct dataset *dataset, const struct model *model,
                    struct client *client, size_t batch_size, size_t output_size, struct error *err);

/* May be called again, after the client's settings have changed. */
bool requests_encode(struct requests *requests, struct client *client, struct error *err);

/* Fails the exchange unless the outputs are those that its payload expects. */
void requests_validate(struct exchange *exchange, const struct tensor *outputs, size_t count);
