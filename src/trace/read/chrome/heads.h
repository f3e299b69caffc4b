/* A cache of the beginnings of events. Most events start with their phase, name and thread, and a trace has
 * few such beginnings. So a head, all that comes before the value of "ts", is parsed once and from then on
 * known by its bytes. */
#pragma once

#include "io/json/json_keys.h"

/* The members that say what an event is and where it ran. One that is absent has no bytes. */
struct chrome_head {
    struct json_text phase;
    struct json_text name;
    struct json_text category;
    struct json_text pid;
    struct json_text tid;
};

/* All that the parser needs to go on as if it had just parsed the head. */
struct chrome_known_head {
    struct chrome_head head;
    struct json_gap *gap; /* json_next_key's position after "ts" */
};

enum { CHROME_CONTEXT_BITS = 14 };

/* The parser owns and fills it. Zeroed, it is empty. */
struct chrome_heads {
    struct pool bytes;                     /* the text of each head */
    ARRAY(struct chrome_known_head) known; /* by the id in `bytes` */
    int pause;                             /* how many more events get no guess, after a search that failed */
    /* A program repeats itself, so the last few heads predict the next, which saves searching and hashing. */
    uint32_t context;                              /* a hash of those */
    uint16_t successors[1 << CHROME_CONTEXT_BITS]; /* by context: the id that came next */
};

/* Says that the event at hand has this head. */
static inline void chrome_heads_note(struct chrome_heads *heads, uint32_t id)
{
    heads->successors[heads->context] = (uint16_t)id;
    heads->context = (heads->context << 3 ^ id * 0x9e3779b1U >> 18) & ((1U << CHROME_CONTEXT_BITS) - 1);
}

/* The id of the head that was predicted, if it is at the cursor; otherwise POOL_ABSENT. */
static inline uint32_t chrome_heads_predict(const struct chrome_heads *heads, const struct json *json)
{
    uint32_t id = heads->successors[heads->context];
    if (id >= heads->known.count)
        return POOL_ABSENT;
    const struct pool_entry *text = &heads->bytes.entries.items[id];
    bool is_there =
        text->size <= (size_t)(json->end - json->at) && memcmp(json->at, text->bytes, text->size) == 0;
    return is_there ? id : POOL_ABSENT;
}

/* What may be the head of the event at the cursor: its bytes up to "ts": and including that. May be empty, or
 * wrong: it is learnt only if the parser agrees. */
struct slice chrome_heads_guess(struct chrome_heads *heads, const struct json *json);

/* The head's id, or POOL_ABSENT if there are too many. The texts of `known` must lie in `bytes`, which are
 * copied. */
uint32_t chrome_heads_learn(struct chrome_heads *heads, struct slice bytes, struct chrome_known_head known);

void chrome_heads_free(struct chrome_heads *heads);
