/* Made-up images. No two are alike, since servers cache an image by its hash. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Set the size and the seed, and zero the rest. It owns its buffers, which are kept for their memory. */
struct images {
    int64_t width, height;
    uint64_t seed;
    buffer rows, png;
};

/* Appends a new image of noise, as a PNG in base64. */
void images_append_next(struct images *images, buffer *out);

void images_free(struct images *images);
