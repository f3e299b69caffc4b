#include "read/twins.h"

#include "io/image.h"

#include <endian.h>
#include <isa-l/crc.h>

static uint32_t crc_of(const struct image *image)
{
    enum { PART_BYTES = 16 << 20 };
    uint32_t crc = 0;
    for (size_t at = 0; at < image->size; at += PART_BYTES) {
        struct slice part = {image->bytes + at, MIN(image->size - at, PART_BYTES)};
        crc = crc32_gzip_refl(crc, (const unsigned char *)part.bytes, part.size);
        image_release(image, part);
    }
    return crc;
}

/* Gzip ends with the CRC and the size of what it holds. */
static bool holds_same_bytes(const char *packed_path, const char *plain_path)
{
    struct image packed = {0}, plain = {0};
    struct error ignored;
    uint32_t trailer[2] = {0};
    bool is_same = image_map(&packed, packed_path, &ignored) && image_map(&plain, plain_path, &ignored) &&
                   packed.size > sizeof trailer;
    if (is_same)
        memcpy(trailer, packed.bytes + packed.size - sizeof trailer, sizeof trailer);
    is_same = is_same && le32toh(trailer[1]) == (uint32_t)plain.size && le32toh(trailer[0]) == crc_of(&plain);
    image_free(&packed);
    image_free(&plain);
    return is_same;
}

void twins_leave_out(struct inputs *inputs, text_list *notes)
{
    struct pool paths = {0};
    array_for_each (input, &inputs->files) {
        if (input->relative_path && input_can_be_shared(input))
            pool_intern_text(&paths, input->path);
    }
    size_t count = 0;
    const char *first = NULL;
    array_for_each (input, &inputs->files) {
        if (pool_count(&paths) == 0 || !input->relative_path || !input_can_be_shared(input) ||
            !slice_ends_with(slice_of(input->path), ".gz"))
            continue;
        uint32_t plain = pool_find(&paths, input->path, strlen(input->path) - strlen(".gz"));
        input->is_left_out = plain != POOL_ABSENT && holds_same_bytes(input->path, pool_text(&paths, plain));
        first = first || !input->is_left_out ? first : input->path;
        count += input->is_left_out;
    }
    if (count)
        array_push(notes,
                   arena_printf(&inputs->arena,
                                "%s%s: the same bytes as the file without .gz, which alone is read", first,
                                count > 1 ? arena_printf(&inputs->arena, " and %zu more", count - 1) : ""));
    pool_free(&paths);
}
