/* Walks a JSON document of any size, through a stream's window. The caller enters the large containers, and
 * parses each small value with the cursor. After a fault every call is false, so loops end by themselves. */
#pragma once

#include "io/json/json_keys.h"
#include "io/stream.h"

/* Set `stream` and `err`, which are borrowed, and zero the rest. */
struct streamed_json {
    struct stream *stream;
    struct error *err;
    int depth;
    bool has_failed; /* `err` says why */
    bool is_cut;     /* the fault is that the file ends too soon */
    char key[64];    /* of the current member; "" if it is longer */
};

/* Consumes one value, or is false. It runs again if the value crosses the window's end, so it changes nothing
 * but what `context` holds of that value. Text that it keeps lasts until the next call on the document. */
typedef bool streamed_json_parser(struct json *json, void *context);

bool streamed_json_parse(struct streamed_json *document, streamed_json_parser *parse, void *context);

/* Enters the next value if it opens with `bracket`, and otherwise skips it. */
bool streamed_json_enter(struct streamed_json *document, char bracket);

/* Each moves to the next value of the container that was entered last. At its end they leave it. */
bool streamed_json_next_item(struct streamed_json *document);
bool streamed_json_next_member(struct streamed_json *document);

void streamed_json_skip(struct streamed_json *document);

/* The next value as text, or "" for a container. It lasts until the next call. */
struct slice streamed_json_text(struct streamed_json *document, buffer *scratch);

/* The body must consume the value. Loops nest, so each flag is named after its line. */
#define streamed_json_each_item(document) STREAMED_JSON_LOOP(document, '[', streamed_json_next_item, __LINE__)
#define streamed_json_each_member(document) \
    STREAMED_JSON_LOOP(document, '{', streamed_json_next_member, __LINE__)
#define STREAMED_JSON_FLAG(line) entered_##line
#define STREAMED_JSON_LOOP(document, bracket, next, line)                        \
    for (bool STREAMED_JSON_FLAG(line) = streamed_json_enter(document, bracket); \
         STREAMED_JSON_FLAG(line) && next(document);)

/* For a parser: consumes an object, and gives the value of each member whose key is known to `take`. Any
 * other value is skipped. */
static inline bool json_read_members(struct json *json, struct json_keys *keys,
                                     bool (*take)(struct json *json, int key, void *context), void *context)
{
    if (json_peek(json) != '{')
        return json_skip(json);
    struct json_gap *gap = &keys->start;
    for (;;) {
        int key = json_next_key(json, keys, &gap);
        if (key < 0)
            return key == JSON_OBJECT_END;
        if (!(key == JSON_KEY_UNKNOWN ? json_skip(json) : take(json, key, context)))
            return false;
    }
}

static inline bool json_take_text(struct json *json, int key, void *texts)
{
    return json_read_text(json, (struct json_text *)texts + key);
}

/* Walks an array of flat objects, from its bracket on. `texts` gets the next one's values, by key. */
static inline bool json_next_record(struct json *json, struct json_keys *keys, struct json_text *texts)
{
    memset(texts, 0, keys->name_count * sizeof *texts);
    return (json_take(json, ',') || json_take(json, '[')) && json_peek(json) != ']' &&
           json_read_members(json, keys, json_take_text, texts);
}

#define JSON_KEYS(names_) ((struct json_keys){.names = names_, .name_count = COUNT_OF(names_)})
