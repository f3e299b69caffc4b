#include "io/json/json_number.h"
#include "io/stream.h"
#include "unit.h"

#include <json_tokener.h>

static struct json cursor(const char *text)
{
    static char padded[512 + STREAM_PADDING];
    strncpy(padded, text, sizeof padded - 1);
    struct json json;
    json_start(&json, padded, padded + strlen(text), 0);
    return json;
}

TEST(microseconds_become_exact_nanoseconds)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {
        {"12", 12000},
        {"0.5", 500},
        {"1712195495526907.219", 1712195495526907219},
        {"39.978999999999999", 39979},
        {"0.0004", 0},
        {"0.0005", 1},
        {"9.9995", 10000},
        {"2.5E+1", 25000},
        {"9.9999999999999995e-07", 0},
        {"5e-4", 1},
        {"-1.25", -1250},
        {"\"143\"", 143000},
        {"0e999999999999", 0},
        {"0.00000000000000000000000012e25", 1200},
        {"9999999999999999", JSON_HUGE_NUMBER},
        {"1e30", JSON_HUGE_NUMBER},
        {"\"soon\"", JSON_NO_NUMBER},
        {"\"\"", JSON_NO_NUMBER},
        {"null", JSON_NO_NUMBER},
        {"[1]", JSON_NO_NUMBER},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct json json = cursor(cases[i].text);
        int64_t ns = 0;
        assert_true(json_read_thousandths(&json, &ns));
        assert_int64_equal(ns, cases[i].ns);
        assert_ptr_equal(json.at, json.end);
    }
}

static void assert_decodes(const char *source, const char *expected, unsigned quirks)
{
    struct json json = cursor(source);
    struct json_text text;
    buffer scratch = {0};
    assert_true(json_read_text(&json, &text));
    assert_true(slice_is(json_decode(text, &scratch), expected));
    assert_int_equal(json.quirks, quirks);
    array_free(&scratch);
}

TEST(strings_decode_to_valid_utf8)
{
    assert_decodes("\"a\\n\\\"\\/\\u00e9\"", "a\n\"/é", 0);
    assert_decodes("\"\\ud83d\\ude80 \\ud83d \\ude80\"", "🚀 \ufffd \ufffd", 0);
    assert_decodes("\"\\ud836\\ude80\"", "\U0001da80", 0);
    assert_decodes("\"a\xff\xe2\x82z\xed\xa0\x80\"", "a\ufffd\ufffdz\ufffd\ufffd\ufffd",
                   1U << JSON_QUIRK_BAD_BYTES);
    assert_decodes("\"lib\\nn\\utils\"", "lib\\nn\\utils", 1U << JSON_QUIRK_BAD_ESCAPE);
}

static void append_random_value(buffer *text, uint64_t *seed, int depth)
{
    static const char *const scalars[] = {"0",    "-12",  "3.25e+7",   "true",
                                          "null", "\"\"", "\"é\\\\\"", "\"]}\\\",\""};
    static const char *const spaces[] = {"", " ", "\r\n\t", "\n                    "};
    enum { SCALAR, LIST, OBJECT, TYPE_COUNT };
    uint64_t type = depth < 3 ? random_below(seed, TYPE_COUNT) : SCALAR;
    buffer_append_text(text, spaces[random_below(seed, COUNT_OF(spaces))]);
    if (type == SCALAR) {
        buffer_append_text(text, scalars[random_below(seed, COUNT_OF(scalars))]);
        return;
    }
    buffer_append_text(text, type == LIST ? "[" : "{");
    uint64_t count = random_below(seed, 3);
    for (uint64_t i = 0; i < count; i++) {
        if (i > 0)
            buffer_append_text(text, ",");
        if (type == OBJECT)
            buffer_append_text(text, " \"k\" :");
        append_random_value(text, seed, depth + 1);
    }
    buffer_append_text(text, type == LIST ? "]" : " }");
}

/* Valid documents, and the same with one bracket, comma or colon changed. */
TEST(skipping_accepts_what_json_c_accepts)
{
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        buffer text = {0};
        buffer_append_text(&text, "[");
        append_random_value(&text, &seed, 0);
        buffer_append_text(&text, "]");
        char *changed = &text.items[random_below(&seed, text.count)];
        if (strchr("[]{},:", *changed))
            *changed = "[]{},:"[random_below(&seed, 6)];

        json_tokener *tokener = json_tokener_new();
        json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
        json_object *tree = json_tokener_parse_ex(tokener, text.items, (int)text.count + 1);
        struct json json = cursor(text.items);
        assert_int_equal(json_skip(&json) && !json.quirks && json_peek(&json) == '\0', tree != NULL);
        json_object_put(tree);
        json_tokener_free(tokener);
        array_free(&text);
    }
}

RUN_TESTS(CASE(microseconds_become_exact_nanoseconds), CASE(strings_decode_to_valid_utf8),
          CASE(skipping_accepts_what_json_c_accepts))
