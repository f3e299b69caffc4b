#include "load/llm/prompts/images.h"

#include "base/random.h"

#include <endian.h>
#include <openssl/evp.h>
#include <zlib.h>

enum { CHANNELS = 3, LONGEST_BLOCK = UINT16_MAX };

static void append_number(buffer *png, uint64_t number)
{
    uint32_t bytes = htobe32((uint32_t)number);
    buffer_append(png, (const char *)&bytes, sizeof bytes);
}

/* Returns where the chunk's checked bytes start. Its length is filled in at its end. */
static size_t begin_chunk(buffer *png, const char *type)
{
    append_number(png, 0);
    buffer_append_text(png, type);
    return png->count - strlen(type);
}

static void end_chunk(buffer *png, size_t start)
{
    uint32_t length = htobe32((uint32_t)(png->count - start - strlen("IDAT")));
    memcpy(png->items + start - sizeof length, &length, sizeof length);
    append_number(png, crc32_z(0, (const Bytef *)png->items + start, png->count - start));
}

/* Each row starts with its filter, which is none. */
static void fill_rows(struct images *images)
{
    size_t row_bytes = 1 + (size_t)images->width * CHANNELS;
    size_t size = row_bytes * (size_t)images->height;
    array_reserve(&images->rows, size + sizeof(uint64_t));
    images->rows.count = size;
    char *bytes = images->rows.items;
    uint64_t seed = random_next(&images->seed);
    for (size_t at = 0; at < size; at += sizeof(uint64_t))
        memcpy(bytes + at, &(uint64_t){random_next(&seed)}, sizeof(uint64_t));
    for (size_t at = 0; at < size; at += row_bytes)
        bytes[at] = 0;
}

/* A zlib stream of stored blocks: noise does not compress. */
static void append_stored(buffer *png, struct slice bytes)
{
    buffer_append_text(png, "\x78\x01");
    for (size_t at = 0; at < bytes.size; at += LONGEST_BLOCK) {
        uint16_t size = (uint16_t)MIN(bytes.size - at, (size_t)LONGEST_BLOCK);
        char is_last = (char)(at + size == bytes.size);
        const uint16_t sizes[] = {htole16(size), htole16((uint16_t)~size)};
        buffer_append(png, &is_last, 1);
        buffer_append(png, (const char *)sizes, sizeof sizes);
        buffer_append(png, bytes.bytes + at, size);
    }
    append_number(png, adler32_z(1, (const Bytef *)bytes.bytes, bytes.size));
}

static void write_png(struct images *images)
{
    static const char rgb_of_8_bits[] = {8, 2, 0, 0, 0};
    buffer *png = &images->png;
    png->count = 0;
    buffer_append_text(png, "\x89PNG\r\n\x1a\n");
    size_t start = begin_chunk(png, "IHDR");
    append_number(png, (uint64_t)images->width);
    append_number(png, (uint64_t)images->height);
    buffer_append(png, rgb_of_8_bits, sizeof rgb_of_8_bits);
    end_chunk(png, start);
    start = begin_chunk(png, "IDAT");
    append_stored(png, buffer_slice(&images->rows));
    end_chunk(png, start);
    end_chunk(png, begin_chunk(png, "IEND"));
}

void images_append_next(struct images *images, buffer *out)
{
    fill_rows(images);
    write_png(images);
    array_reserve(out, out->count + (images->png.count + 2) / 3 * 4 + 1);
    out->count += (size_t)EVP_EncodeBlock((unsigned char *)out->items + out->count,
                                          (const unsigned char *)images->png.items, (int)images->png.count);
}

void images_free(struct images *images)
{
    array_free(&images->rows);
    array_free(&images->png);
}
