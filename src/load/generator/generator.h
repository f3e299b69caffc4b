/* Keeps a load on the server: a number of requests in flight, or requests on a schedule. */
#pragma once

#include "load/generator/generator_state.h"

/* Takes over the client's callbacks for exchanges. `validates` if payloads have outputs to expect. */
void generator_open(struct generator *generator, bool validates);

/* Nothing may be in flight, but for the requests of a ramp, which are not counted. */
void generator_start(struct generator *generator, struct phase phase);

/* Sends what is due and handles one batch of events, by `until_ns`. */
void generator_step(struct generator *generator, int64_t until_ns);

static inline bool generator_is_idle(const struct generator *generator)
{
    return generator->budget == 0 && generator->in_flight == 0;
}

/* Sends no more but the ends of open sequences, and waits a little for what is in flight. Returns how many
 * requests it gave up on. */
size_t generator_stop(struct generator *generator);

void generator_free(struct generator *generator);
