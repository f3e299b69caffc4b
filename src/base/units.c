#include "base/units.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>

int decimals_for(double scaled_value)
{
    return fabs(scaled_value) >= 99.95 || scaled_value == 0 ? 0
           : fabs(scaled_value) >= 9.995                    ? 1
           : fabs(scaled_value) >= 0.9995                   ? 2
                                                            : 3;
}

struct scale scale_for(double value, const char *base_unit)
{
    static const char *const times[] = {"ps", "ns", "us", "ms", "s"}, *const multiples[] = {"", "k", "M", "G",
                                                                                            "T"};
    bool is_time = text_is(base_unit, "s"), takes_prefix = base_unit[0] == 'B' && !is_letter(base_unit[1]);
    struct scale scale = {.divisor = is_time ? 1e-12 : 1};
    size_t step = 0;
    /* A count such as 1,234 needs no prefix, and "k MB/s" is no unit. */
    double limit = is_time || takes_prefix                          ? 999.5
                   : is_letter(base_unit[0]) && base_unit[1] == 'B' ? INFINITY
                                                                    : 99999.5;
    for (; step + 1 < COUNT_OF(times) && (fabs(value) / scale.divisor >= limit || (is_time && value == 0));
         step++) {
        scale.divisor *= 1000;
        limit = 999.5;
    }
    base_unit += text_starts_with(base_unit, "1/");
    bool is_joined = takes_prefix || step == 0 || *base_unit == '/' || !*base_unit;
    snprintf(scale.unit, sizeof scale.unit, "%s%s%s", is_time ? times[step] : multiples[step],
             is_time || is_joined ? "" : " ", is_time ? "" : base_unit);
    return scale;
}

struct lap_number format_in_scale(double value, const struct scale *scale, int decimals, bool shows_sign)
{
    value /= scale->divisor;
    bool is_extreme = fabs(value) >= 1e12 || (decimals < 0 && value != 0 && fabs(value) < 0.1);
    struct lap_number number;
    int length = snprintf(number.text, sizeof number.text, is_extreme ? "%+.*g" : "%+.*f",
                          is_extreme     ? 3
                          : decimals < 0 ? decimals_for(value)
                                         : decimals,
                          value);
    if (strtod(number.text, NULL) == 0 || (!shows_sign && value > 0))
        memmove(number.text, number.text + 1, (size_t)length--);
    snprintf(number.text + length, sizeof number.text - (size_t)length, "%s%s", *scale->unit ? " " : "",
             scale->unit);
    return number;
}

struct lap_number format_duration(int64_t ns)
{
    double seconds = (double)ns / NS_PER_SECOND;
    struct scale scale = scale_for(ns ? seconds : 1e-9, "s");
    return format_in_scale(seconds, &scale, ns > -1000 && ns < 1000 ? 0 : -1, false);
}

struct lap_number format_bytes(int64_t bytes)
{
    struct scale scale = scale_for((double)bytes, "B");
    return format_in_scale((double)bytes, &scale, bytes < 1000 ? 0 : -1, false);
}

struct lap_number format_change(double change)
{
    struct lap_number number;
    change = fabs(change) < 0.0005 ? 0 : change;
    snprintf(number.text, sizeof number.text, fabs(change) < 1e6 ? "%+.*f%%" : "%+.*e%%",
             fabs(change) < 9.9995 || fabs(change) >= 1e6, 100 * change);
    return number;
}

double seconds_in(const char *unit)
{
    static const struct {
        const char *names; /* each between spaces */
        double seconds;
    } units[] = {
        {" ps ", 1e-12},
        {" ns nsec nanoseconds ", 1e-9},
        {" us \u00b5s \u03bcs usec microseconds ", 1e-6},
        {" ms msec milliseconds ", 1e-3},
        {" s sec secs second seconds ", 1},
        {" min minutes ", 60},
        {" h hr hours ", 3600},
        {" day ", 86400},
    };
    char word[24];
    snprintf(word, sizeof word, " %s ", unit);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (!strchr(unit, ' ') && strcasestr(units[i].names, word))
            return units[i].seconds;
    }
    return NAN;
}

bool parse_duration(const char *text, int64_t *ns)
{
    char *unit = NULL;
    double seconds = strtod(text, &unit);
    seconds *= !*unit ? 1 : text_is(unit, "m") ? 60 : seconds_in(unit);
    bool is_valid = seconds > 0 && seconds < 1e9;
    *ns = is_valid ? MAX(llround(seconds * NS_PER_SECOND), 1) : 0;
    return is_valid;
}

struct lap_number format_share(double share)
{
    if (share > 0 && share < 0.0005)
        return (struct lap_number){"<0.1%"};
    if (share >= 0.9995 && share < 1 - 1e-9)
        return (struct lap_number){">99.9%"};
    struct lap_number number;
    snprintf(number.text, sizeof number.text, "%.1f%%", 100 * share);
    return number;
}

double fraction_of(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : NAN;
}

struct lap_number format_count(uint64_t count)
{
    return lap_number_grouped((int64_t)count);
}
