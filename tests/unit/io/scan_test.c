#include "io/json/json_number.h"
#include "io/scan.h"
#include "unit.h"

#include <stdio.h>

TEST(masks_agree_with_a_loop_over_bytes)
{
    static const unsigned char edges[] = {0,   '\n', 0x1f, ' ',  '!',  '"',  '\\', '/',  '0', '9',
                                          ':', 0xb0, 'a',  0x7f, 0x80, 0xa0, 0xa2, 0xdc, 0xff};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        unsigned char a[SCAN_BYTES], b[SCAN_BYTES];
        uint32_t equal = 0, stops = 0, indentation = 0, digits = 0, colons = 0;
        for (unsigned i = 0; i < SCAN_BYTES; i++) {
            a[i] = edges[random_below(&seed, sizeof edges)];
            b[i] = edges[random_below(&seed, sizeof edges)];
            equal |= (uint32_t)(a[i] == b[i]) << i;
            stops |= (uint32_t)(a[i] < ' ' || a[i] >= 0x80 || a[i] == '"' || a[i] == '\\') << i;
            digits |= (uint32_t)(a[i] >= '0' && a[i] <= '9') << i;
            colons |= (uint32_t)(a[i] == ':') << i;
            indentation |= (uint32_t)(a[i] == ' ' || a[i] == '\n') << i;
        }
        assert_int_equal(scan_equal((char *)a, (char *)b), equal);
        assert_int_equal(scan_string_stops((char *)a), stops);
        assert_int_equal(scan_digits((char *)a), digits);
        assert_int_equal(scan_matches((char *)a, ':'), colons);
        assert_int_equal(scan_indentation((char *)a), indentation);
    }
}

TEST(the_cursor_finds_ends_at_every_place_in_a_block)
{
    for (int size = 0; size < 4 * SCAN_BYTES; size++) {
        int digit_count = 1 + size % 15;
        char text[512] = {0};
        int length = snprintf(text, sizeof text, "\n%*s\"%*s\",\"%*s\\\"\u00e9\",%.*s.25,", size, "", size,
                              "", size, "", digit_count, "123456789012345");
        struct json json;
        json_start(&json, text, text + length, 0);
        struct json_text plain = {0}, escaped = {0};
        assert_true(json_peek(&json) == '"' && json_read_text(&json, &plain) && json_take(&json, ','));
        assert_true(json_read_text(&json, &escaped) && json_take(&json, ','));
        assert_int_equal(plain.raw.size, size);
        assert_int_equal(escaped.raw.size, size + 4);
        int64_t expected = 1000 * strtoll(json.at, NULL, 10) + 250, got = 0;
        assert_true(json_read_thousandths(&json, &got) && !json.quirks);
        assert_int64_equal(got, expected);
    }
}

RUN_TESTS(CASE(masks_agree_with_a_loop_over_bytes), CASE(the_cursor_finds_ends_at_every_place_in_a_block))
