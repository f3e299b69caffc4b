/* System shared memory: one region holds the inputs of all requests, and one takes their outputs.
 * A zeroed value holds none. */
#pragma once

#include "load/inputs/requests.h"

struct shared_memory {
    struct region {
        char key[64];       /* "/NAME", where the server knows it as NAME; empty until it is made */
        bool is_registered; /* the server may know of it */
    } inputs, outputs;
};

/* Makes and registers the regions, and points the client at them. Release them whatever the result. */
bool shared_memory_set_up(struct shared_memory *memory, struct client *client,
                          const struct requests *requests, struct error *err);

/* Unregisters them, as far as the server still answers, and removes them. */
void shared_memory_release(struct shared_memory *memory, struct client *client);

/* Only removes them. It allocates nothing, so it serves when memory has run out. */
void shared_memory_remove(struct shared_memory *memory);
