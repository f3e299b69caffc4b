/* Which steps to record, as record and compare --record take them. */
#pragma once

#include "base/error.h"
#include "record/settings.h"

/* Applies --steps, which may be NULL: a count, or a range such as 5-14 in the numbers that the report gives
 * them. `settings` has --skip and --on-signal already. */
bool record_steps_parse(const char *text, struct record_settings *settings, struct error *err);
