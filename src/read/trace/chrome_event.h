/* One event of a Chrome trace, parsed but not yet decoded. Its text lies in the stream's window. */
#pragma once

#include "io/json_keys.h"
#include "io/json_number.h"

/* The few args that laptime uses. Numbers are JSON_NO_NUMBER when absent. */
struct chrome_args {
    struct json_text name; /* of a process or a thread */
    struct json_text op_name;
    struct json_text hlo_category;
    int64_t correlation;
    int64_t step_num;
    bool has_average; /* marks clang's totals */
};

struct chrome_event {
    struct json_text phase;
    struct json_text name;
    struct json_text category;
    struct json_text pid;
    struct json_text tid;
    int64_t start_ns;
    int64_t dur_ns;
    struct chrome_args args;
};

struct chrome_parser {
    struct json_keys event_keys;
    struct json_keys arg_keys;
};

/* Ways to get past damage. */
struct chrome_mending {
    struct slice literal_name; /* if set, the text of the name, whatever quotes it holds */
    bool stops_at_args;
};

void chrome_parser_init(struct chrome_parser *parser);
void chrome_parser_free(struct chrome_parser *parser);

/* Consumes one object. `mending` may be NULL. */
bool chrome_parse_event(struct chrome_parser *parser, struct json *json, const struct chrome_mending *mending,
                        struct chrome_event *event);
