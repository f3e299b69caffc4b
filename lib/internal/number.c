#include "internal/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DIGITS = 116 };

static struct lap_number group_digits(const char *digits)
{
    struct lap_number number = {{0}};
    char *out = number.text;
    if (*digits == '-')
        *out++ = *digits++;
    for (size_t left = strlen(digits); left > 0; left--) {
        *out++ = *digits++;
        if (left > 1 && left % 3 == 1)
            *out++ = ',';
    }
    return number;
}

struct lap_number lap_number_grouped(int64_t value)
{
    char digits[MAX_DIGITS];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return group_digits(digits);
}

struct lap_number lap_number_rounded(double value)
{
    /* Not llround: the library does without libm. From 2^62 up every double is whole. */
    if (fabs(value) < 0x1p62) {
        int64_t whole = (int64_t)value;
        double fraction = value - (double)whole;
        return lap_number_grouped(whole + (fraction >= 0.5) - (fraction <= -0.5));
    }
    char digits[MAX_DIGITS];
    snprintf(digits, sizeof digits, "%.0f", value);
    return group_digits(digits);
}
