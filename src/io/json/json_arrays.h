/* Skips arrays quickly. A trace repeats its lists of shapes and types over and over, so an array that was
 * found valid once is known by its bytes, block by block, and is not parsed again.  */
#pragma once

#include "io/json/json.h"

/* SCAN_BYTES of a known array, chained to the block before it. */
struct json_block {
    char bytes[SCAN_BYTES];
    uint64_t id;
    uint64_t previous_id; /* 0 in an array's first block */
    size_t array_size;    /* in an array's last block, its bytes; otherwise 0 */
};

/* A cache of blocks, which grows while it misses. The reader owns it. */
struct json_arrays {
    struct json_block *blocks;
    unsigned slot_bits;
    uint64_t last_id;
};

void json_arrays_init(struct json_arrays *arrays);
void json_arrays_free(struct json_arrays *arrays);

/* `path` is a hash of the blocks so far. A clash only makes one block take the other's place. */
static inline struct json_block *json_arrays_slot(struct json_arrays *arrays, uint64_t *path,
                                                  const char *bytes)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    *path = ((*path + scan_word(bytes)) * odd + scan_word(bytes + 8)) * odd;
    return &arrays->blocks[*path >> (64 - arrays->slot_bits)];
}

static inline bool json_block_is(const struct json_block *block, uint64_t previous_id, const char *bytes)
{
    return block->previous_id == previous_id && scan_equal(bytes, block->bytes) == (1U << SCAN_BYTES) - 1;
}

/* Parses the array at the cursor, and keeps its blocks for the next time. */
bool json_arrays_learn(struct json *json, struct json_arrays *arrays);

/* json_skip, for a cursor at an opening bracket. Use one `arrays` at one depth. */
static inline bool json_skip_array(struct json *json, struct json_arrays *arrays)
{
    uint64_t path = 0;
    uint64_t id = 0;
    for (const char *at = json->at;; at += SCAN_BYTES) {
        const struct json_block *block = json_arrays_slot(arrays, &path, at);
        if (!json_block_is(block, id, at))
            return json_arrays_learn(json, arrays);
        if (block->array_size) {
            json->at += block->array_size;
            return true;
        }
        id = block->id;
    }
}
