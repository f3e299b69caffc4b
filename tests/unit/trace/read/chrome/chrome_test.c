#include "input/formats.h"
#include "io/json/json_tree.h"
#include "unit.h"

#include <json_tokener.h>
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* Five spans, and one of each kind of damage that can be mended. */
static const char sample[] =
    "{\"note\": [1.5e3, true, {\"traceEvents\": 1}], \"version\": 1234567, \"traceEvents\": [\n"
    "  {\"ph\": \"X\", \"name\": \"caf\xc3\xa9 \\u00e9\", \"pid\": 1, \"tid\": 2, \"ts\": 10.125, \"dur\": 100},\n"
    "  {\"ph\": \"X\", \"name\": \"say \"hi\"\", \"pid\": 1, \"tid\": 2, \"ts\": 20, \"dur\": 2e1, \"args\": {}},\n"
    "  {\"ph\": \"X\", \"name\": \"c:\\dir\", \"pid\": 1, \"tid\": 2, \"ts\": 50, \"dur\": 7, \"args\": {\"x\": -Infinity}},\n"
    "  {\"ph\": \"f\", name\": \"lost\"},\n"
    "  {\"ph\": \"X\", \"name\": \"\xff\", \"pid\": 1, \"tid\": 2, \"ts\": 60, \"dur\": 8, \"args\": {\"k\": \"a\"b\"}},\n"
    "  {\"ph\": \"X\", \"name\": \"last\", \"pid\": 1, \"tid\": 2, \"ts\": 70, \"dur\": 9, \"args\": {\"k\": }}\n"
    " ], \"distributedInfo\": {\"backend\": \"nccl\", \"rank\": 12}}";

/* Leaves the stream open. */
static bool read_file(const char *bytes, size_t size, size_t window_bytes, struct stream *stream,
                      struct trace *trace)
{
    int fd = memfd_create("trace", 0);
    assert_int_equal(write(fd, bytes, size), size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct error err;
    bool ok = stream_open(stream, path, window_bytes, NULL, &err) &&
              format_named("chrome", NULL)->trace->read(stream, trace, &err);
    close(fd);
    return ok;
}

static bool read_bytes(const char *bytes, size_t size, size_t window_bytes, struct trace *trace)
{
    struct stream stream;
    trace_init(trace);
    bool ok = read_file(bytes, size, window_bytes, &stream, trace);
    stream_close(&stream);
    return ok;
}

/* A line for each span. Frees the trace. */
static buffer list_spans(struct trace *trace)
{
    buffer text = {0};
    array_for_each (track, &trace->tracks) {
        array_for_each (span, &track->spans)
            buffer_printf(&text, "%s %lld %lld\n", trace_text(trace, trace->ops.items[span->op].name),
                          (long long)span->start_ns, (long long)span->dur_ns);
    }
    trace_free(trace);
    return text;
}

static const char expected[] =
    "café é 10125 100000\nsay \"hi\" 20000 20000\nc:\\dir 50000 7000\n\ufffd 60000 8000\nlast 70000 9000\n";

TEST(window_boundaries_change_nothing)
{
    struct trace whole;
    assert_true(read_bytes(sample, strlen(sample), STREAM_WINDOW_BYTES, &whole));
    assert_int_equal(whole.damage.kinds[DAMAGE_BARE_VALUE].count, 2);
    assert_int_equal(whole.damage.kinds[DAMAGE_DROPPED_EVENT].first_offset,
                     strstr(sample, "{\"ph\": \"f\"") - sample);
    for (size_t window = 1; window < sizeof sample; window++) {
        struct trace trace;
        assert_true(read_bytes(sample, strlen(sample), window, &trace));
        assert_memory_equal(&trace.damage, &whole.damage, sizeof trace.damage);
        assert_int_equal(trace.rank, 12);
        buffer spans = list_spans(&trace);
        assert_string_equal(buffer_text(&spans), expected);
        array_free(&spans);
    }
    trace_free(&whole);
}

TEST(a_cut_at_any_byte_gives_a_beginning_and_says_so)
{
    size_t events_start = (size_t)(strchr(sample, '\n') - sample);
    for (size_t size = 0; size < strlen(sample); size++) {
        struct trace trace;
        assert_int_equal(read_bytes(sample, size, 64, &trace), size >= events_start);
        assert_true(size < events_start || trace.damage.kinds[DAMAGE_CUT].count == 1);
        buffer spans = list_spans(&trace);
        assert_true(text_starts_with(expected, buffer_text(&spans)));
        array_free(&spans);
    }
}

TEST(one_bad_byte_costs_at_most_one_event)
{
    enum { EVENTS = 5 };
    buffer text = {0};
    buffer_append_text(&text, "{\"schemaVersion\": 1, \"traceEvents\": [");
    size_t events_start = text.count;
    for (int i = 0; i < EVENTS; i++)
        buffer_printf(
            &text,
            "%s\n  {\n    \"ph\": \"X\", \"name\": \"op\", \"pid\": 1, \"tid\": 1, \"ts\": %d, \"dur\": 5,"
            " \"args\": {\"Input Dims\": [[1, 2], []]}\n  }",
            i ? "," : "", 10 * i);
    buffer_append_text(&text, "\n], \"traceName\": \"t\"}");

    for (size_t at = events_start; at < text.count; at++) {
        for (size_t i = 0; i < sizeof "\"{}[],:\\x\xff"; i++) {
            char original = text.items[at];
            text.items[at] = "\"{}[],:\\x\xff"[i];
            struct trace trace;
            assert_true(read_bytes(text.items, text.count, STREAM_WINDOW_BYTES, &trace));
            if (trace.span_count < EVENTS - 1)
                fail_msg("%d spans from %s", (int)trace.span_count, text.items);
            trace_free(&trace);
            text.items[at] = original;
        }
    }
    array_free(&text);
}

#define PICK(seed, ...) \
    ((const char *[]){__VA_ARGS__})[random_below(seed, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static void append_random_member(buffer *text, uint64_t *seed, const char *key)
{
    buffer_printf(text, "%s\"%s\"%s:%s", PICK(seed, "", " ", "\n                   "), key,
                  PICK(seed, "", "", " "), PICK(seed, "", " ", "\r\n\t"));
    if (text_is(key, "name")) {
        buffer_append_text(text, "\"");
        for (uint64_t left = random_below(seed, 6); left > 0; left--)
            buffer_append_text(text, PICK(seed, "aten::mm", "é", "🚀", "\\\"", "\\\\", "\\n", "\\/", "\\u20ac",
                                          "\\ud83d\\ude80", "}, {", "0123456789abcdef"));
        buffer_append_text(text, "\"");
    } else if (text_is(key, "ts") || text_is(key, "dur")) {
        buffer_printf(text, "%d%s", (int)random_below(seed, UINT64_C(1) << random_below(seed, 14)),
                      PICK(seed, "", "", ".5", ".125", ".0624", ".25e1", "E+2", ".000000000000000000001"));
    } else {
        buffer_append_text(text, text_is(key, "ph")
                                     ? "\"X\""
                                     : PICK(seed, "-1.5e-3", "true", "null", "[]", "{}", "\"]\\\\\"",
                                            "[[1, 2], [], [\"a\", false]]", "{\"ts\": {\"dur\": [0]}}",
                                            "[12345678901234567890, 0.5 , 7]"));
    }
}

static buffer random_events(uint64_t *seed)
{
    const char *keys[] = {"ph",  "name", "ts",
                          "dur", "args", "a key that is longer than any gap that is learnt"};
    buffer text = {0};
    for (int event = 0; event < 12; event++) {
        size_t other = random_below(seed, COUNT_OF(keys));
        const char *first = keys[0];
        keys[0] = keys[other];
        keys[other] = first;
        for (size_t i = 0; i < COUNT_OF(keys); i++) {
            buffer_append_text(&text, i ? "," : event ? "},{" : "[{");
            append_random_member(&text, seed, keys[i]);
        }
    }
    buffer_append_text(&text, "}]");
    return text;
}

TEST(valid_json_reads_as_json_c_reads_it_through_any_window)
{
    for (uint64_t round = 0, seed = 3; round < 40; round++) {
        buffer text = random_events(&seed), by_json_c = {0};
        json_object *events = json_tokener_parse(text.items);
        assert_int_equal(json_tree_length(events), 12);
        for (size_t i = 0; i < json_tree_length(events); i++) {
            json_object *event = json_tree_at(events, i);
            buffer_printf(&by_json_c, "%s %ld %ld\n", json_tree_text(event, "name"),
                          lround(1000 * json_tree_number(event, "ts")),
                          lround(1000 * json_tree_number(event, "dur")));
        }
        for (size_t window = 16; window < text.count + 9; window += 1 + random_below(&seed, 9)) {
            struct trace trace;
            assert_true(read_bytes(text.items, text.count, window, &trace));
            assert_memory_equal(&trace.damage, &(struct damage){0}, sizeof trace.damage);
            buffer spans = list_spans(&trace);
            assert_string_equal(buffer_text(&spans), by_json_c.items);
            array_free(&spans);
        }
        json_object_put(events);
        array_free(&by_json_c);
        array_free(&text);
    }
}

/* What was seen before is known by its bytes, so these differ from it as late as they can. */
TEST(events_that_start_alike_are_each_read_for_themselves)
{
    static const struct {
        const char *rest, *span;
    } cases[] = {
        {"\"ts\":1,\"dur\":2}", "a 1000 2000\n"},
        {"\"ts\":3,\"dur\":4,\"name\":\"b\"}", "b 3000 4000\n"},
        {"\"ts\":3,\"dur\":4,\"ph\":\"i\"}", ""},
        {"\"args\":{\"ts\":9},\"ts\":5,\"dur\":6}", "a 5000 6000\n"},
        {"\"counts\":7,\"dur\":1,\"ts\":8}", "a 8000 1000\n"},
        {"\"ts\":1,\"args\":{\"x\":[[1,2,3,4,5,6,7,8],[9]]},\"dur\":7}", "a 1000 7000\n"},
        {"\"ts\":1,\"args\":{\"x\":[[1,2,3,4,5,6,7,8],[9],\"]}\"]},\"dur\":8}", "a 1000 8000\n"},
        {"\"ts\":1,\"args\":{\"x\":[[1,2,3,4,5,6,7,8]]},\"dur\":9}", "a 1000 9000\n"},
    };
    buffer text = {0}, wanted = {0};
    uint64_t seed = 7;
    for (int i = 0; i < 500; i++) {
        size_t which = random_below(&seed, COUNT_OF(cases));
        buffer_printf(&text, "%s{\"ph\":\"X\",\"name\":\"a\",\"pid\":1,%s", i ? "," : "[", cases[which].rest);
        buffer_append_text(&wanted, cases[which].span);
    }
    buffer_append_text(&text, "]");
    for (size_t window = 100; window < text.count; window = window * 3 / 2) {
        struct trace trace;
        assert_true(read_bytes(text.items, text.count, window, &trace));
        assert_memory_equal(trace.damage.kinds, (struct damage){0}.kinds, sizeof trace.damage.kinds);
        buffer spans = list_spans(&trace);
        assert_string_equal(buffer_text(&spans), wanted.items);
        array_free(&spans);
    }
    array_free(&text);
    array_free(&wanted);
}

TEST(several_jobs_spare_the_first_reader_most_of_the_file)
{
    buffer text = {0};
    for (int i = 0; i < 1000; i++)
        buffer_printf(&text, "%s{\"ph\":\"X\",\"name\":\"a\",\"pid\":1,\"ts\":%d,\"dur\":1}", i ? "," : "[",
                      i);
    struct stream stream;
    struct trace trace;
    trace_init(&trace);
    trace.jobs = 4;
    trace.least_part_bytes = 256;
    assert_true(read_file(text.items, text.count, 256, &stream, &trace));
    assert_int_equal(trace.span_count, 1000);
    assert_in_range(stream_offset(&stream, stream.end), 1, text.count / 4);
    stream_close(&stream);
    trace_free(&trace);
    array_free(&text);
}

RUN_TESTS(CASE(several_jobs_spare_the_first_reader_most_of_the_file),
          CASE(events_that_start_alike_are_each_read_for_themselves), CASE(window_boundaries_change_nothing),
          CASE(a_cut_at_any_byte_gives_a_beginning_and_says_so), CASE(one_bad_byte_costs_at_most_one_event),
          CASE(valid_json_reads_as_json_c_reads_it_through_any_window))
