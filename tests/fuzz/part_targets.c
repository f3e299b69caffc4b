/* Parsers that are tried alone, beside an oracle where there is one. */
#include "fuzz.h"
#include "io/json/json_number.h"
#include "io/stream.h"
#include "load/inputs/tensor.h"
#include "net/proxy.h"
#include "net/sse.h"

#include <laptime/saved_model.h>

#include <json_tokener.h>
#include <math.h>
#include <zlib.h>

static struct json padded_cursor(struct slice text, buffer *copy)
{
    array_extend(copy, text.size + STREAM_PADDING + 1);
    memcpy(copy->items, text.bytes, text.size);
    struct json json;
    json_start(&json, copy->items, copy->items + text.size, 0);
    return json;
}

static void require_same_scalar(struct json json, json_object *expected)
{
    struct json again = json;
    struct json_text text;
    int64_t thousandths = 0;
    require(json_read_text(&json, &text) && json_read_thousandths(&again, &thousandths) &&
            again.at == json.at);
    buffer scratch = {0};
    struct slice decoded = json_decode(text, &scratch);
    /* They differ by design in a NUL, and in half of a surrogate pair. json-c 0.16 also takes U+1D800 and its
     * like for such a half. */
    if (json_object_is_type(expected, json_type_string) && !slice_contains(text.raw, "\\u0000") &&
        !slice_contains(decoded, "\ufffd") && !strstr(json_object_get_string(expected), "\ufffd"))
        require(slice_is(decoded, json_object_get_string(expected)));
    double number = json_object_is_type(expected, json_type_double) ? json_object_get_double(expected) : NAN;
    if (fabs(number) < 1e12)
        require(fabs((double)thousandths - 1000 * number) <= 1);
    array_free(&scratch);
}

/* What the cursor takes for sound, json-c takes too, and a cut through it is never taken for a fault. */
int fuzz_json(struct input *input)
{
    buffer whole = {0};
    buffer start = {0};
    struct json first = padded_cursor(input->rest, &whole);
    struct json json = first;
    bool is_sound = json_skip(&json) && !json.quirks && json_peek(&json) == '\0';
    if (is_sound) {
        json_tokener *tokener = json_tokener_new_ex(1000);
        json_object *expected = json_tokener_parse_ex(tokener, first.at, (int)(json.at - first.at) + 1);
        require(json_tokener_get_error(tokener) == json_tokener_success);
        require_same_scalar(first, expected);
        json_object_put(expected);
        json_tokener_free(tokener);

        size_t size = (size_t)(json.at - first.at) * input->variant / 256;
        json = padded_cursor((struct slice){first.at, size}, &start);
        require(json_skip(&json) || json_ran_out(&json));
    }
    array_free(&whole);
    array_free(&start);
    return !is_sound;
}

static bool read_stream(size_t window_bytes, buffer *text)
{
    struct stream stream;
    struct error err;
    bool ok = stream_open(&stream, "a", window_bytes, NULL, &err);
    for (; ok && !stream.is_last; ok = stream_fill(&stream, &err)) {
        buffer_append(text, stream.next, stream_window(&stream).size);
        stream.next = stream.end;
    }
    ok = ok && stream_fill_all(&stream, &err);
    buffer_append(text, stream.next, ok ? stream_window(&stream).size : 0);
    stream_close(&stream);
    return ok;
}

static bool read_with_zlib(buffer *text)
{
    gzFile file = gzopen("a", "rb");
    char block[4096];
    for (int size = gzread(file, block, sizeof block); size > 0; size = gzread(file, block, sizeof block))
        buffer_append(text, block, (size_t)size);
    int status = Z_OK;
    gzerror(file, &status);
    gzclose(file);
    return status == Z_OK;
}

static bool are_equal(const buffer *a, const buffer *b)
{
    return a->count == b->count && memcmp(buffer_text(a), buffer_text(b), a->count) == 0;
}

/* Gzip, UTF-16 and the recognition of formats. The window's size changes nothing, and zlib agrees. */
int fuzz_stream(struct input *input)
{
    buffer whole = {0};
    buffer pieces = {0};
    buffer expected = {0};
    command_write_file("a", input->rest);
    bool ok = read_stream(STREAM_WINDOW_BYTES, &whole);
    require(read_stream(input->variant, &pieces) == ok && (!ok || are_equal(&whole, &pieces)));
    /* zlib knows nothing of zstd, nor of a byte order mark, which starts with 0xef or above. */
    struct slice start = {input->rest.bytes, MIN(input->rest.size, 4)};
    bool is_zstd = slice_is(start, "\x28\xb5\x2f\xfd") || slice_ends_with(start, "\x2a\x4d\x18");
    if (!is_zstd && read_with_zlib(&expected) && (unsigned char)*buffer_text(&expected) < 0xef)
        require(ok && are_equal(&whole, &expected));
    array_free(&whole);
    array_free(&pieces);
    array_free(&expected);
    return command_run("report a", NULL);
}

static void collect_event(void *events, struct slice data, bool is_error)
{
    buffer_append(events, data.bytes, data.size);
    buffer_append_text(events, is_error ? "!" : ".");
}

static buffer read_events(struct slice text, size_t piece)
{
    struct sse sse = {0};
    buffer events = {0};
    for (size_t at = 0; at < text.size; at += piece)
        sse_feed(&sse, (struct slice){text.bytes + at, MIN(piece, text.size - at)}, collect_event, &events);
    sse_free(&sse);
    return events;
}

/* Short texts: URLs, a proxy and its reply, shapes, singleprints, and events in reads of any size. */
int fuzz_texts(struct input *input)
{
    struct arena arena = {0};
    struct error err;
    struct endpoint endpoint = {0};
    const char *texts[3];
    buffer reply = {0};
    buffer whole = read_events(input->rest, input->rest.size);
    buffer cut = read_events(input->rest, 1 + input->variant % 7);
    require(are_equal(&whole, &cut));
    buffer_append(&reply, input->rest.bytes, input->rest.size);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct slice part = input_take(input);
        texts[i] = arena_copy(&arena, part.bytes, part.size);
    }
    setenv("https_proxy", texts[1], true);
    setenv("no_proxy", texts[2], true);
    bool is_url =
        endpoint_parse(&endpoint, &arena, texts[0], &err) && proxy_from_environment(&endpoint, &arena, &err);
    require(!is_url || (!strpbrk(endpoint.authority, " \r\n") && !strpbrk(endpoint.path, " \r\n")));
    bool is_other = proxy_read_reply(&reply, false, &err) == TUNNEL_OPEN || whole.count ||
                    shape_parse(texts[0], &(struct shape){0}) ||
                    lap_path_and_singleprint_parse(texts[0], &(size_t){0}, &texts[1], NULL) == LAP_OK;
    array_free(&reply);
    array_free(&whole);
    array_free(&cut);
    endpoint_free(&endpoint);
    arena_free(&arena);
    return !is_url && !is_other;
}
