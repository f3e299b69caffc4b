/* All the bytes of an input at once, for binary formats whose parts refer to each other. A plain file is
 * mapped, and anything else is read into memory. The bytes may be changed; the file never is. PROTO_PADDING
 * more may be read. */
#pragma once

#include "io/stream.h"

struct image {
    char *bytes;
    size_t size;
    size_t mapped_size;
    enum input_ending ending;
};

/* The stream must still be at its first window. Free the image whatever the result. */
bool image_load(struct image *image, struct stream *stream, struct error *err);

/* A regular file's own bytes, whatever they look like. Free the image whatever the result. */
bool image_map(struct image *image, const char *path, struct error *err);

static inline struct slice image_bytes(const struct image *image)
{
    return (struct slice){image->bytes, image->size};
}

/* Gives back the memory of a part that will not be read again. */
void image_release(const struct image *image, struct slice part);

void image_free(struct image *image);
