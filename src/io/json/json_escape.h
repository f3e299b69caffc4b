/* What the JSON cursor's scanning and its decoding of strings must agree on. */
#pragma once

#include <ctype.h>
#include <stdbool.h>

/* Whether `at` starts a backslash, a u and four hex digits. */
static inline bool json_is_unicode_escape(const char *at)
{
    return at[0] == '\\' && at[1] == 'u' && isxdigit((unsigned char)at[2]) &&
           isxdigit((unsigned char)at[3]) && isxdigit((unsigned char)at[4]) && isxdigit((unsigned char)at[5]);
}
