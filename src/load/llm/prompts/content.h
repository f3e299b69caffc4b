/* The content of a user's message, as each API spells it. */
#pragma once

#include "internal/json_writer.h"
#include "load/llm/api.h"
#include "load/llm/prompts/images.h"

/* What a message holds, in this order. It borrows all of it. */
struct content {
    struct slice text;     /* escaped, without quotes */
    const char *parts;     /* the elements of the user's own list of parts, or NULL */
    struct images *images; /* makes `image_count` new ones */
    int64_t image_count;
};

/* Writes a string from text that is escaped already. `json` must write to a buffer. */
void content_write_string(struct lap_json *json, struct slice escaped);

/* Writes a string if there is only text, and otherwise a list of parts. `json` must write to a buffer. */
void content_write(struct lap_json *json, enum llm_api api, const struct content *content);

/* Appends plain text to escaped text, after a space if both have any. */
void content_append_plain(buffer *escaped, struct slice plain);
