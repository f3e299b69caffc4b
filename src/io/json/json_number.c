#include "io/json/json_number.h"

enum { MAX_EXPONENT = 1000000000, MAX_DIGITS = 19 };

/* The parts of a number's text. */
struct decimal {
    bool is_negative;
    struct slice whole;
    struct slice fraction;
    int64_t exponent;
};

static struct slice take_digits(const char **at, const char *end)
{
    const char *start = *at;
    while (*at < end && is_digit(**at))
        ++*at;
    return slice_between(start, *at);
}

static bool take(const char **at, const char *end, char c)
{
    bool found = *at < end && **at == c;
    *at += found;
    return found;
}

static bool split_decimal(struct slice text, struct decimal *number)
{
    const char *at = text.bytes;
    const char *end = text.bytes + text.size;
    number->is_negative = take(&at, end, '-');
    number->whole = take_digits(&at, end);
    if (take(&at, end, '.'))
        number->fraction = take_digits(&at, end);
    if (take(&at, end, 'e') || take(&at, end, 'E')) {
        int sign = !take(&at, end, '+') && take(&at, end, '-') ? -1 : 1;
        struct slice digits = take_digits(&at, end);
        for (size_t i = 0; i < digits.size; i++)
            number->exponent = MIN(10 * number->exponent + (digits.bytes[i] - '0'), MAX_EXPONENT);
        number->exponent *= sign;
        if (digits.size == 0)
            return false;
    }
    return at == end && number->whole.size + number->fraction.size > 0;
}

/* The digit at `index` of the whole and the fraction taken together, and 0 beyond both ends. */
static int digit_at(const struct decimal *number, int64_t index)
{
    size_t i = (size_t)index;
    if (index < 0 || i >= number->whole.size + number->fraction.size)
        return 0;
    if (i < number->whole.size)
        return number->whole.bytes[i] - '0';
    return number->fraction.bytes[i - number->whole.size] - '0';
}

int64_t json_scale_number(struct slice text, int decimals)
{
    struct decimal number = {0};
    if (!text.bytes || !split_decimal(text, &number))
        return JSON_NO_NUMBER;

    int64_t point = (int64_t)number.whole.size + number.exponent + decimals;
    /* Past this many digits the value has overflowed or is zero, so a huge exponent costs no time. */
    int64_t needed = MIN(point, (int64_t)text.size + MAX_DIGITS + 1);
    int64_t value = 0;
    for (int64_t i = 0; i < needed; i++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit_at(&number, i), &value))
            return JSON_HUGE_NUMBER;
    }
    if (value == JSON_HUGE_NUMBER)
        return value;
    value += digit_at(&number, point) >= 5;
    return number.is_negative ? -value : value;
}

static bool read_slowly(struct json *json, int decimals, int64_t *value)
{
    struct json_text text;
    if (!json_read_text(json, &text))
        return false;
    *value = json_scale_number(text.raw, decimals);
    return true;
}

/* The value of the first `count` bytes, up to eight, which are digits. It joins them in pairs, then fours,
 * then eights, in one word and without a loop. */
static inline uint64_t eight_digits(const char *at, int count)
{
    uint64_t word = count ? (scan_word(at) & SCAN_EACH_BYTE(0x0f)) << (64 - 8 * count) : 0;
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000ffff0000ffff);
    return (word * 10000 + (word >> 32)) & UINT32_MAX;
}

/* Nearly all numbers in traces are unsigned, short and without an exponent. This runs for every time in a
 * trace, so it uses selects and sums of booleans where that saves a branch. */
static inline bool read_scaled(struct json *json, int decimals, int64_t *value)
{
    const char *at = json->at;
    int count = __builtin_ctz(~scan_digits(at));
    if (count == 0 || is_digit(at[count]))
        return read_slowly(json, decimals, value);
    uint64_t digits = count <= 8 ? eight_digits(at, count)
                                 : eight_digits(at, count - 8) * 100000000 + eight_digits(at + count - 8, 8);
    at += count;

    bool has_fraction = *at == '.' && is_digit(at[1]);
    at += has_fraction;
    for (int i = 0; i < decimals; i++)
        digits = 10 * digits + (is_digit(*at) ? (uint64_t)(*at++ - '0') : 0);
    if (is_digit(*at))
        digits += *at >= '5';
    while (is_digit(*at))
        at++;
    if ((*at | 0x20) == 'e' || digits > INT64_MAX)
        return read_slowly(json, decimals, value);
    json->at = at;
    *value = (int64_t)digits;
    return true;
}

bool json_read_integer(struct json *json, int64_t *value)
{
    return read_scaled(json, 0, value);
}

bool json_read_thousandths(struct json *json, int64_t *value)
{
    return read_scaled(json, 3, value);
}
