/* Walks the members of objects quickly. A producer writes its keys in the same order every time, so the
 * bytes from one value to the next, a "gap", are predicted and checked whole, without being parsed.
 *
 *     struct json_gap *gap = &keys->start;
 *     while ((key = json_next_key(json, keys, &gap)) >= 0)
 *         ...consume the value...
 */
#pragma once

#include "base/pool.h"
#include "io/json/json.h"

enum { JSON_OBJECT_END = -1, JSON_OBJECT_FAULT = -2, JSON_KEY_UNKNOWN = 0 };
enum { JSON_GAP_BYTES = 3 * SCAN_BYTES, JSON_GAP_SUCCESSORS = 4 };

/* The bytes from the end of one value to the start of the next, such as `, "dur": `. */
struct json_gap {
    char bytes[JSON_GAP_BYTES];
    uint64_t mask; /* a bit for each byte */
    size_t size;
    int key;                                          /* what json_next_key returns for it */
    struct json_gap *successors[JSON_GAP_SUCCESSORS]; /* gaps that came next, the newest first */
};

/* What has been learnt about one sort of object. Set `names` and `name_count`, and zero the rest. */
struct json_keys {
    const char *const *names; /* indexed by key; the first stands for JSON_KEY_UNKNOWN and is not read */
    size_t name_count;
    struct json_gap start;         /* stands before an object's first gap */
    struct json_gap unlearnt;      /* stands in for a gap that cannot be kept */
    struct pool known;             /* the bytes of each gap; its arena holds the gaps */
    ARRAY(struct json_gap *) gaps; /* by id in `known` */
};

/* The rest of json_next_key, for when no guess fits: parses the gap, and learns it. */
int json_parse_key(struct json *json, struct json_keys *keys, struct json_gap **gap);

/* Moves to the next member's value and returns its key, or JSON_OBJECT_END after the closing brace.
 * The first call consumes the opening brace. JSON_OBJECT_FAULT if the text is not JSON. */
static inline int json_next_key(struct json *json, struct json_keys *keys, struct json_gap **gap)
{
    const char *at = json->at;
    for (size_t i = 0; i < JSON_GAP_SUCCESSORS && (*gap)->successors[i]; i++) {
        struct json_gap *guess = (*gap)->successors[i];
        uint64_t equal = scan_equal(at, guess->bytes);
        if (guess->size > SCAN_BYTES)
            equal |= (uint64_t)scan_equal(at + 16, guess->bytes + 16) << 16 |
                     (uint64_t)scan_equal(at + 32, guess->bytes + 32) << 32;
        if ((equal & guess->mask) == guess->mask) {
            json->at = at + guess->size;
            *gap = guess;
            return guess->key;
        }
    }
    return json_parse_key(json, keys, gap);
}

void json_keys_free(struct json_keys *keys);
