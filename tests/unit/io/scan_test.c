#include "io/scan.h"
#include "unit.h"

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

RUN_TESTS(CASE(masks_agree_with_a_loop_over_bytes))
