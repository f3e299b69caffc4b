/* Numbers as text, returned by value so that a call can stand in an argument list. */
#pragma once

#include <stdint.h>

struct lap_number {
    char text[160];
};

/* With a comma between groups of three digits: "-6,714". */
struct lap_number lap_number_grouped(int64_t value);

/* The same for a value up to 1e110, rounded half away from zero. */
struct lap_number lap_number_rounded(double value);
