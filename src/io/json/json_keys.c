#include "io/json/json_keys.h"

enum { MAX_GAPS = 4096 };

static int find_key(const struct json_keys *keys, struct json_text text)
{
    buffer scratch = {0};
    struct slice name = json_decode(text, &scratch);
    size_t key = keys->name_count - 1;
    while (key > JSON_KEY_UNKNOWN && !slice_is(name, keys->names[key]))
        key--;
    array_free(&scratch);
    return (int)key;
}

static struct json_gap *learn(struct json_keys *keys, struct slice bytes, int key)
{
    uint32_t id = pool_find(&keys->known, bytes.bytes, bytes.size);
    if (id != POOL_ABSENT)
        return keys->gaps.items[id];
    if (bytes.size > JSON_GAP_BYTES || keys->gaps.count == MAX_GAPS)
        return NULL;

    pool_intern(&keys->known, bytes.bytes, bytes.size);
    struct json_gap *gap = arena_new(&keys->known.arena, struct json_gap, 1);
    *gap = (struct json_gap){.mask = (UINT64_C(1) << bytes.size) - 1, .size = bytes.size, .key = key};
    memcpy(gap->bytes, bytes.bytes, bytes.size);
    array_push(&keys->gaps, gap);
    return gap;
}

int json_parse_key(struct json *json, struct json_keys *keys, struct json_gap **gap)
{
    const char *start = json->at;
    bool is_first = *gap == &keys->start;
    if (is_first && !json_take(json, '{'))
        return JSON_OBJECT_FAULT;

    int key = JSON_OBJECT_END;
    struct json_text text = {0};
    if (!json_take(json, '}')) {
        if ((!is_first && !json_take(json, ',')) || json_peek(json) != '"' || !json_read_text(json, &text) ||
            !json_take(json, ':'))
            return JSON_OBJECT_FAULT;
        json_peek(json);
        key = find_key(keys, text);
    }

    /* A key with a quirk is parsed every time, so that each is counted. A gap at the end may be cut short. */
    bool is_reliable = text.form == JSON_PLAIN && json->at < json->end;
    struct json_gap *found = NULL;
    if (is_reliable)
        found = learn(keys, slice_between(start, json->at), key);
    if (!found) {
        *gap = &keys->unlearnt;
        return key;
    }
    struct json_gap **successors = (*gap)->successors;
    for (size_t i = JSON_GAP_SUCCESSORS - 1; i > 0; i--)
        successors[i] = successors[i - 1];
    successors[0] = found;
    *gap = found;
    return key;
}

void json_keys_free(struct json_keys *keys)
{
    pool_free(&keys->known);
    array_free(&keys->gaps);
}
