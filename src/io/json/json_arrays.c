#include "io/json/json_arrays.h"
#include "base/memory.h"

enum { LONGEST_KEPT_BYTES = 1024, LEAST_SLOT_BITS = 9, MOST_SLOT_BITS = 15 };

static void empty(struct json_arrays *arrays, unsigned slot_bits)
{
    free(arrays->blocks);
    *arrays = (struct json_arrays){memory_new((size_t)1 << slot_bits, sizeof *arrays->blocks), slot_bits};
}

void json_arrays_init(struct json_arrays *arrays)
{
    *arrays = (struct json_arrays){0};
    empty(arrays, LEAST_SLOT_BITS);
}

void json_arrays_free(struct json_arrays *arrays)
{
    free(arrays->blocks);
}

bool json_arrays_learn(struct json *json, struct json_arrays *arrays)
{
    const char *start = json->at;
    if (!json_skip_slowly(json))
        return false;
    /* An array with a quirk is parsed every time, so that each is counted. */
    if (json->quirks || json->at - start > LONGEST_KEPT_BYTES)
        return true;
    /* Blocks that push each other out are learnt again and again. */
    if (arrays->last_id >> arrays->slot_bits && arrays->slot_bits < MOST_SLOT_BITS)
        empty(arrays, arrays->slot_bits + 2);
    uint64_t path = 0;
    uint64_t id = 0;
    for (const char *at = start; at < json->at; at += SCAN_BYTES) {
        struct json_block *block = json_arrays_slot(arrays, &path, at);
        if (!json_block_is(block, id, at)) {
            *block = (struct json_block){.id = ++arrays->last_id, .previous_id = id};
            if (json->at - at <= SCAN_BYTES)
                block->array_size = (size_t)(json->at - start);
            memcpy(block->bytes, at, SCAN_BYTES);
        }
        id = block->id;
    }
    return true;
}
