/* The column `workload`: all that shapes the requests, so that `compare` can warn of unlike runs. */
#pragma once

#include "load/llm/prompts/prompts.h"

/* What is at its default is left out, but for the lengths, the prefix and the API. */
const char *describe_workload(struct arena *arena, const struct prompts *prompts,
                              const struct load_plan *plan);
