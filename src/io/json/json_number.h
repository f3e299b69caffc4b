/* Decimal numbers straight to scaled integers. A double would lose the nanoseconds of a timestamp that
 * counts from 1970. */
#pragma once

#include "io/json/json.h"

/* Stand for values that are not a number, or that do not fit. */
#define JSON_NO_NUMBER INT64_MIN
#define JSON_HUGE_NUMBER INT64_MAX

/* The decimal number in `text` times 10^`decimals`, rounded half away from zero. */
int64_t json_scale_number(struct slice text, int decimals);

/* Each consumes one value of any type, and is false if that is not JSON. A number, or a string that holds
 * one, goes through json_scale_number with 0 or 3 decimals. */
bool json_read_integer(struct json *json, int64_t *value);
bool json_read_thousandths(struct json *json, int64_t *value);
