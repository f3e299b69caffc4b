#include "internal/json_writer.h"

#include "internal/escape.h"
#include "internal/platform.h"

#include <string.h>

/* Twenty digits, a sign and a point fit. */
enum { NUMBER_BYTES = 24 };

/* Up to this size, an inlined putc for each byte is quicker than a call of fwrite. */
enum { SHORT_WRITE_BYTES = 8 };

static inline void write_to_file(void *target, const char *bytes, size_t size)
{
    FILE *out = target;
    if (size > SHORT_WRITE_BYTES) {
        lap_platform_write_unlocked(out, bytes, size);
        return;
    }
    for (size_t i = 0; i < size; i++)
        putc_unlocked(bytes[i], out);
}

static void write_string_to_file(void *target, const char *text)
{
    lap_write_json_string(target, text);
}

struct lap_json lap_json_to_file(FILE *out)
{
    return (struct lap_json){.target = out, .write = write_to_file, .write_string = write_string_to_file};
}

/* A file is written without the indirect call, so that a constant comma or quote becomes an inlined putc. */
static inline __attribute__((always_inline)) void put(struct lap_json *json, const char *text)
{
    if (json->write == write_to_file)
        write_to_file(json->target, text, strlen(text));
    else
        json->write(json->target, text, strlen(text));
}

static void put_indented_line(struct lap_json *json)
{
    put(json, "\n");
    for (size_t i = 0; i < json->depth; i++)
        put(json, "  ");
}

static void put_separator(struct lap_json *json)
{
    enum lap_json_layout layout = json->layouts[json->depth];
    if (json->has_items)
        put(json, ",");
    if (layout == LAP_JSON_SPACED && json->has_items)
        put(json, " ");
    else if (layout == LAP_JSON_LINES)
        put(json, "\n");
    else if (layout == LAP_JSON_INDENTED)
        put_indented_line(json);
}

void lap_json_begin_raw(struct lap_json *json)
{
    if (!json->is_separated)
        put_separator(json);
    json->is_separated = false;
    json->has_items = true;
}

static void begin_container(struct lap_json *json, const char *bracket)
{
    lap_json_begin_raw(json);
    put(json, bracket);
    json->depth++;
    json->layouts[json->depth] = LAP_JSON_COMPACT;
    json->has_items = false;
}

static void end_container(struct lap_json *json, const char *bracket)
{
    enum lap_json_layout layout = json->layouts[json->depth];
    json->depth--;
    if (layout == LAP_JSON_LINES)
        put(json, "\n");
    else if (layout == LAP_JSON_INDENTED && json->has_items)
        put_indented_line(json);
    put(json, bracket);
    json->has_items = true; /* the outer container holds this one */
}

void lap_json_begin_object(struct lap_json *json)
{
    begin_container(json, "{");
}

void lap_json_end_object(struct lap_json *json)
{
    end_container(json, "}");
}

void lap_json_begin_array(struct lap_json *json)
{
    begin_container(json, "[");
}

void lap_json_end_array(struct lap_json *json)
{
    end_container(json, "]");
}

void lap_json_set_layout(struct lap_json *json, enum lap_json_layout layout)
{
    json->layouts[json->depth] = (unsigned char)layout;
}

void lap_json_break_line(struct lap_json *json)
{
    lap_json_begin_raw(json);
    put(json, "\n");
    json->is_separated = true;
}

static void end_key(struct lap_json *json)
{
    enum lap_json_layout layout = json->layouts[json->depth];
    put(json, ":");
    if (layout == LAP_JSON_SPACED || layout == LAP_JSON_INDENTED)
        put(json, " ");
    json->is_separated = true;
}

void lap_json_key(struct lap_json *json, const char *key)
{
    lap_json_begin_raw(json);
    put(json, "\"");
    put(json, key);
    put(json, "\"");
    end_key(json);
}

void lap_json_escaped_key(struct lap_json *json, const char *key)
{
    lap_json_string(json, key);
    end_key(json);
}

void lap_json_string(struct lap_json *json, const char *text)
{
    lap_json_begin_raw(json);
    json->write_string(json->target, text);
}

/* Writes magnitude / 10^decimals, last digit first. Exporting a trace would spend much of its time in printf.
 */
static inline void put_number(struct lap_json *json, bool is_negative, uint64_t magnitude, int decimals)
{
    char text[NUMBER_BYTES];
    char *end = text + sizeof text;
    char *start = end;
    for (int i = 0; i < decimals; i++) {
        *--start = (char)('0' + magnitude % 10);
        magnitude /= 10;
    }
    if (decimals > 0)
        *--start = '.';
    do {
        *--start = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (is_negative)
        *--start = '-';
    lap_json_begin_raw(json);
    json->write(json->target, start, (size_t)(end - start));
}

static uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

void lap_json_int(struct lap_json *json, int64_t value)
{
    put_number(json, value < 0, magnitude_of(value), 0);
}

void lap_json_uint(struct lap_json *json, uint64_t value)
{
    put_number(json, false, value, 0);
}

void lap_json_thousandths(struct lap_json *json, int64_t value)
{
    put_number(json, value < 0, magnitude_of(value), 3);
}

void lap_json_bool(struct lap_json *json, bool value)
{
    lap_json_raw(json, value ? "true" : "false");
}

void lap_json_null(struct lap_json *json)
{
    lap_json_raw(json, "null");
}

void lap_json_raw(struct lap_json *json, const char *encoded)
{
    if (!*encoded)
        return;
    lap_json_begin_raw(json);
    put(json, encoded);
}

void lap_json_string_member(struct lap_json *json, const char *key, const char *text)
{
    lap_json_key(json, key);
    lap_json_string(json, text);
}

void lap_json_int_member(struct lap_json *json, const char *key, int64_t value)
{
    lap_json_key(json, key);
    lap_json_int(json, value);
}

void lap_json_uint_member(struct lap_json *json, const char *key, uint64_t value)
{
    lap_json_key(json, key);
    lap_json_uint(json, value);
}

void lap_json_bool_member(struct lap_json *json, const char *key, bool value)
{
    lap_json_key(json, key);
    lap_json_bool(json, value);
}

void lap_json_begin_object_member(struct lap_json *json, const char *key)
{
    lap_json_key(json, key);
    lap_json_begin_object(json);
}

void lap_json_begin_array_member(struct lap_json *json, const char *key)
{
    lap_json_key(json, key);
    lap_json_begin_array(json);
}
