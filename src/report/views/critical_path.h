/* The critical path of a replay's last run, summed by name and by kind. */
#pragma once

#include "output/table.h"
#include "replay/replay.h"

/* The tables live in the arena. They are empty if `replay` is NULL. */
void critical_path_tables(struct arena *arena, const struct replay *replay, bool shortens_names,
                          struct table **by_name, struct table **by_kind);
