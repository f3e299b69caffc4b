/* Reads the records of a file of prompts one at a time, so that the file may be of any size. It holds JSON
 * Lines or one JSON array, and a record is an object or a string. */
#pragma once

#include "io/json/json.h"
#include "io/stream.h"

/* One record. It points into the file's window, so it lasts until the next is read. */
struct record {
    struct slice text;
    size_t line; /* where it starts, from 1 */
    ARRAY(struct record_member {
        struct slice key;
        struct slice value; /* as JSON */
    }) members;
};

/* Where a record starts in a file that is held whole. */
struct record_place {
    int64_t offset;
    size_t line;
};

/* records_open fills it. It owns its stream and its record, and borrows the path. */
struct records {
    struct stream stream;
    struct record record;
    size_t line;            /* of the stream's next byte */
    const char *held_start; /* the start of the file, if all of it is in memory; otherwise NULL */
    bool is_in_array;
};

/* A pipe cannot be read twice, so it is held whole. Close it whatever the result. */
bool records_open(struct records *records, const char *path, struct error *err);

/* Sets `record` to the next one, or to NULL at the end. An error names the line. */
bool records_next(struct records *records, const struct record **record, struct error *err);

bool records_rewind(struct records *records, struct error *err);

/* Reads all of the file into memory, so that records_seek can be used. */
bool records_hold_whole(struct records *records, struct error *err);
struct record_place records_place(const struct records *records);
void records_seek(struct records *records, struct record_place place);

void records_close(struct records *records);

/* The member's value as JSON; empty if it is absent or null. */
struct slice record_get(const struct record *record, const char *key);

/* A member that is a number, or a string that holds one, times 10^decimals. Otherwise NO_VALUE. */
int64_t record_number(const struct record *record, const char *key, int decimals);

/* A cursor at a value that record_get gave. */
struct json record_cursor(struct slice value);
