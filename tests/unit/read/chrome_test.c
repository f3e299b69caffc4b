#include "read/trace/chrome.h"
#include "unit.h"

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

static bool read_bytes(const char *bytes, size_t size, size_t window_bytes, struct trace *trace)
{
    int fd = memfd_create("trace", 0);
    assert_int_equal(write(fd, bytes, size), size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct stream stream;
    struct error err;
    trace_init(trace);
    bool ok = stream_open(&stream, path, window_bytes, NULL, &err) && chrome_read(&stream, trace, &err);
    stream_close(&stream);
    close(fd);
    return ok;
}

/* A line for each span. Frees the trace. */
static buffer list_spans(struct trace *trace)
{
    buffer text = {0};
    array_for_each (track, &trace->tracks) {
        array_for_each (span, &track->spans)
            buffer_printf(&text, "%s %d %d\n", trace_text(trace, trace->ops.items[span->op].name),
                          (int)span->start_ns, (int)span->dur_ns);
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

RUN_TESTS(CASE(window_boundaries_change_nothing), CASE(a_cut_at_any_byte_gives_a_beginning_and_says_so),
          CASE(one_bad_byte_costs_at_most_one_event))
