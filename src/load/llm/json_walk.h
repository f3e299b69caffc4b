/* Walks objects and lists with the JSON cursor, which builds no tree and allocates nothing. Each function
 * consumes one value, skips one of another type than it wants, and is false if the text is not JSON. */
#pragma once

#include "base/no_value.h"
#include "io/json/json_number.h"
#include "io/stream.h"

/* Each consumes the value at the cursor. */
typedef bool json_member_reader(void *context, struct slice key);
typedef bool json_element_reader(void *context);

/* Starts a cursor on a buffer, which gets the padding that the cursor needs. */
static inline void json_walk_start(struct json *json, buffer *text)
{
    array_reserve(text, text->count + STREAM_PADDING + 1);
    memset(text->items + text->count, 0, STREAM_PADDING + 1);
    json_start(json, text->items, text->items + text->count, 0);
}

static inline bool json_walk_object(struct json *json, json_member_reader *read, void *context)
{
    if (!json_take(json, '{'))
        return json_skip(json);
    if (json_take(json, '}'))
        return true;
    do {
        struct json_text key;
        if (json_peek(json) != '"' || !json_read_text(json, &key) || !json_take(json, ':'))
            return false;
        json_peek(json);
        if (!read(context, key.raw))
            return false;
    } while (json_take(json, ','));
    return json_take(json, '}');
}

static inline bool json_walk_list(struct json *json, json_element_reader *read, void *context)
{
    if (!json_take(json, '['))
        return json_skip(json);
    if (json_take(json, ']'))
        return true;
    do {
        json_peek(json);
        if (!read(context))
            return false;
    } while (json_take(json, ','));
    return json_take(json, ']');
}

/* The string is still escaped. What is no string gives an empty one. */
static inline bool json_walk_string(struct json *json, struct slice *string)
{
    struct json_text text = {0};
    bool ok = json_peek(json) == '"' ? json_read_text(json, &text) : json_skip(json);
    *string = text.raw;
    return ok;
}

/* What is no count gives NO_VALUE. */
static inline bool json_walk_count(struct json *json, int64_t *count)
{
    struct json_text text;
    *count = NO_VALUE;
    if (!json_read_text(json, &text))
        return false;
    if (text.raw.size == 0)
        return true;
    int64_t number = json_scale_number(text.raw, 0);
    if (number >= 0 && number <= INT32_MAX)
        *count = number;
    return true;
}

/* Sets `is_filled` if the value is a string, a list or an object with something in it. */
static inline bool json_walk_filled(struct json *json, bool *is_filled)
{
    char first = json_peek(json);
    if (first == '"')
        *is_filled |= json->at[1] != '"';
    else if (first == '[' || first == '{')
        *is_filled |= !strchr("]}", *json_skip_space(json->at + 1));
    return json_skip(json);
}
