#include "io/json/json_wide_integers.h"

#include <linkhash.h>

#define MARK "e0"

static bool is_wide_integer(struct slice number)
{
    bool is_negative = slice_starts_with(number, "-");
    const char *limit = is_negative ? "-9223372036854775808" : "18446744073709551615";
    if (number.size < strlen(limit))
        return false;
    for (size_t i = is_negative; i < number.size; i++) {
        if (!is_digit(number.bytes[i]))
            return false;
    }
    return number.size > strlen(limit) || memcmp(number.bytes, limit, number.size) > 0;
}

static bool is_in_number(char c)
{
    return is_digit(c) || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
}

/* Lines of log may have a lone quote, so a string also ends with its line. */
static size_t end_of_token(struct slice text, size_t start)
{
    size_t at = start + 1;
    if (text.bytes[start] == '"') {
        for (; at < text.size && text.bytes[at] != '"' && text.bytes[at] != '\n'; at++)
            at += text.bytes[at] == '\\';
        return MIN(at + 1, text.size);
    }
    while (is_in_number(text.bytes[start]) && at < text.size && is_in_number(text.bytes[at]))
        at++;
    return at;
}

bool json_wide_integers_mark(struct slice text, buffer *marked)
{
    size_t copied = 0;
    for (size_t start = 0, end = 0; start < text.size; start = end) {
        end = end_of_token(text, start);
        if (!is_wide_integer((struct slice){text.bytes + start, end - start}))
            continue;
        buffer_append(marked, text.bytes + copied, end - copied);
        buffer_append_text(marked, MARK);
        copied = end;
    }
    if (copied)
        buffer_append(marked, text.bytes + copied, text.size - copied);
    return copied > 0;
}

void json_wide_integers_restore(json_object *value)
{
    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++)
            json_wide_integers_restore(json_object_array_get_idx(value, i));
    } else if (json_object_is_type(value, json_type_object)) {
        for (struct lh_entry *member = json_object_get_object(value)->head; member; member = member->next)
            json_wide_integers_restore(lh_entry_v(member));
    } else if (json_object_is_type(value, json_type_double)) {
        /* A parsed double has its text as its user data. */
        char *text = json_object_get_userdata(value);
        if (!text || !slice_ends_with(slice_of(text), MARK))
            return;
        size_t length = strlen(text) - strlen(MARK);
        if (is_wide_integer((struct slice){text, length}))
            text[length] = '\0';
    }
}
