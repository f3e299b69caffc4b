/* How a request is counted when it ends. */
#pragma once

#include "load/generator/generator_state.h"

/* Each adds a request that has ended to the generator's health, its window, its export and its report. */
void counting_add_success(struct request *request);
void counting_add_failure(struct request *request);
void counting_add_cancelled(struct request *request, int64_t now);
