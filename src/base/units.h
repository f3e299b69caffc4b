/* Quantities for people. Units are scaled here and nowhere else. */
#pragma once

#include "internal/number.h"

#include <stdint.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

/* Three significant digits: "870 ns", "12.3 ms", "4.00 s". */
struct lap_number format_duration(int64_t ns);

/* In powers of 1,000: "102 MB". */
struct lap_number format_bytes(int64_t bytes);

/* A fraction of 1 as "38.4%". Only nothing is "0.0%", and only all is "100.0%". */
struct lap_number format_share(double share);

struct lap_number format_count(uint64_t count);

/* A monotonic clock. */
int64_t now_ns(void);
