/* Finds the documents in a text, and parses them within the limits. */
#include "io/json/json_tree.h"

#include "base/input_limits.h"
#include "io/json/json.h"
#include "io/json/json_wide_integers.h"
#include "io/stream.h"

#include <json_tokener.h>

typedef ARRAY(struct slice) slice_list;

static struct slice from(struct slice text, const char *at)
{
    return slice_between(at, text.bytes + text.size);
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && json_is_space(*at))
        at++;
    return at;
}

/* An object with a key, or an array of objects. A line of log such as "[INFO] ..." is neither. */
static bool starts_document(const char *at, const char *end)
{
    if (*at != '{' && *at != '[')
        return false;
    const char *second = skip_space(at + 1, end);
    return second == end || *second == (*at == '{' ? '"' : '{');
}

/* Where the first document starts, past any lines of log above it; the end of the text if there is none. */
static struct slice find_document(struct slice text)
{
    const char *end = text.bytes + text.size;
    for (const char *at = text.bytes; at; at = memchr(at, '\n', (size_t)(end - at))) {
        at = skip_space(at, end);
        if (at == end || starts_document(at, end))
            return from(text, at);
    }
    return from(text, end);
}

static bool has_key(struct slice text, const char *key)
{
    const char *end = text.bytes + text.size;
    for (const char *at = text.bytes + 1;; at++) {
        at = memmem(at, (size_t)(end - at), key, strlen(key));
        if (!at)
            return false;
        const char *after = at + strlen(key);
        if (at[-1] == '"' && after < end && *after == '"' &&
            slice_starts_with(from(text, skip_space(after + 1, end)), ":"))
            return true;
    }
}

bool json_tree_looks_like(struct slice head, char opener, const char *key, const char *other_key)
{
    head = find_document(head);
    return head.size && head.bytes[0] == opener && has_key(head, key) && has_key(head, other_key);
}

/* json-c crashes, or cuts a string short, when some of its allocations fail. So the memory is tried first. */
static bool has_memory_for(size_t size, size_t values, size_t containers)
{
    enum { PER_BYTE = 3, PER_VALUE = 200, PER_CONTAINER = 800, PER_TOKENER = 64 * 1024 };
    void *volatile room =
        malloc(PER_TOKENER + PER_BYTE * size + PER_VALUE * values + PER_CONTAINER * containers);
    bool has_room = room != NULL;
    free(room);
    return has_room;
}

/* A tree is many times its text, so this looks before one is built. */
static bool check_limits(struct slice text, struct error *err)
{
    size_t commas = 0;
    size_t containers = 0;
    const char *end = text.bytes + text.size;
    for (const char *at = text.bytes; at < end && commas <= LIMIT_DOCUMENT_VALUES; at++) {
        commas += *at == ',';
        containers += *at == '[' || *at == '{';
        if (*at != '"')
            continue;
        const char *start = at++;
        for (; at < end && *at != '"' && *at != '\n'; at++)
            at += *at == '\\' && at + 1 < end;
        if (at - start - 1 > LIMIT_STRING_BYTES)
            return error_set(err, "a string is longer than the limit of %d MiB", LIMIT_STRING_BYTES / MIB);
        if (at == end)
            break;
    }
    if (commas + containers > LIMIT_DOCUMENT_VALUES)
        return error_set(err, "more than the limit of %d values", LIMIT_DOCUMENT_VALUES);
    if (!has_memory_for(text.size, commas + containers, containers))
        return error_set(err, "out of memory");
    return true;
}

static bool refuse(json_tokener *tokener, struct slice text, const char *start, struct error *err)
{
    enum json_tokener_error fault = json_tokener_get_error(tokener);
    size_t line = 1;
    for (const char *at = text.bytes; at < start + json_tokener_get_parse_end(tokener); at++)
        line += *at == '\n';
    if (fault == json_tokener_continue)
        return error_set(err, "the file is cut off at line %zu", line);
    if (fault == json_tokener_error_depth)
        return error_set(err, "line %zu: JSON is nested deeper than the limit of %d levels", line,
                         LIMIT_DEPTH);
    return error_set(err, "line %zu: bad JSON: %s", line, json_tokener_error_desc(fault));
}

bool json_tree_each(struct slice text, json_tree_visitor *visit, void *context, struct error *err)
{
    if (!check_limits(text, err))
        return false;
    buffer marked = {0};
    if (json_wide_integers_mark(text, &marked))
        text = buffer_slice(&marked);
    json_tokener *tokener = memory_check(json_tokener_new_ex(LIMIT_DEPTH + 1));
    bool ok = true;
    size_t index = 0;
    for (struct slice rest = find_document(text); ok && rest.size; index++) {
        json_tokener_reset(tokener);
        json_object *document = json_tokener_parse_ex(tokener, rest.bytes, (int)rest.size);
        if (marked.count)
            json_wide_integers_restore(document);
        if (document)
            ok = visit(context, document, index, err);
        else
            ok = refuse(tokener, text, rest.bytes, err);
        json_object_put(document);
        rest = find_document(from(text, rest.bytes + json_tokener_get_parse_end(tokener)));
    }
    json_tokener_free(tokener);
    array_free(&marked);
    if (index == 0)
        return error_foreign(err, "it holds no JSON document");
    return ok;
}

/* False if the cursor cannot walk all the documents. */
static bool find_documents(struct slice text, slice_list *documents)
{
    const char *end = text.bytes + text.size;
    for (text = find_document(text); text.size;) {
        struct json json;
        json_start(&json, text.bytes, end, 0);
        if (!json_skip(&json) || json.quirks & 1U << JSON_QUIRK_BAD_ESCAPE)
            return false;
        array_push(documents, slice_between(text.bytes, json.at));
        text = find_document(slice_between(json.at, end));
    }
    return documents->count > 0;
}

struct text_visit {
    json_text_visitor *visit;
    void *context;
};

static bool visit_as_text(void *context, json_object *document, size_t index, struct error *err)
{
    const struct text_visit *inner = context;
    struct slice text = slice_of(json_tree_compact(document));
    char *padded = memcpy(memory_new(text.size + STREAM_PADDING + 1, 1), text.bytes, text.size);
    struct json json;
    json_start(&json, padded, padded + text.size, 0);
    /* json-c keeps a number's text, even one such as "1.". */
    bool ok = json_skip(&json) || error_set(err, "bad JSON at \"%.20s\"", json.at);
    ok = ok && inner->visit(inner->context, (struct slice){padded, text.size}, index, err);
    free(padded);
    return ok;
}

bool json_tree_each_text(struct slice text, json_text_visitor *visit, void *context, struct error *err)
{
    slice_list documents = {0};
    bool ok = true;
    /* Each value takes two bytes at least, so a small file is within the limit. */
    if (text.size > 2 * (size_t)LIMIT_DOCUMENT_VALUES && !check_limits(text, err))
        return false;
    if (find_documents(text, &documents)) {
        for (size_t i = 0; ok && i < documents.count; i++)
            ok = visit(context, documents.items[i], i, err);
    } else {
        /* json-c forgives comments and trailing commas, and names any other fault. */
        ok = json_tree_each(text, visit_as_text, &(struct text_visit){visit, context}, err);
    }
    array_free(&documents);
    return ok;
}

static bool keep_document(void *context, json_object *document, size_t index, struct error *err)
{
    if (index > 0)
        return error_set(err, "it holds more than one JSON document");
    *(json_object **)context = json_object_get(document);
    return true;
}

json_object *json_tree_parse(struct slice text, struct error *err)
{
    json_object *document = NULL;
    /* find_document would pass over an object without keys. */
    if (slice_is(slice_trim(text), "{}"))
        return memory_check(json_object_new_object());
    if (json_tree_each(text, keep_document, (void *)&document, err))
        return document;
    json_object_put(document);
    return NULL;
}

json_object *json_tree_read(const char *path, struct error *err)
{
    struct stream stream;
    json_object *document = NULL;
    if (stream_open_whole(&stream, path, err))
        document = json_tree_parse(stream_window(&stream), err);
    stream_close(&stream);
    return document;
}
