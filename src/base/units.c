#include "base/units.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static struct lap_number format_scaled(int64_t whole, const char *const *units, size_t unit_count)
{
    double value = (double)whole;
    size_t unit = 0;
    for (; unit + 1 < unit_count && fabs(value) >= 999.5; unit++)
        value /= 1000;
    int decimals = unit == 0 || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    struct lap_number number;
    snprintf(number.text, sizeof number.text, "%.*f %s", decimals, value, units[unit]);
    return number;
}

struct lap_number format_duration(int64_t ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    return format_scaled(ns, units, COUNT_OF(units));
}

struct lap_number format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    return format_scaled(bytes, units, COUNT_OF(units));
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

struct lap_number format_count(uint64_t count)
{
    return lap_number_grouped((int64_t)count);
}

int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
