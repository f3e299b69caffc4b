/* How requests have been ending: errors by kind, how long to wait for a reply, and when to give the server
 * up. */
#pragma once

#include "load/client.h"
#include "load/levels.h"

/* Set `arena`, `fixed_timeout_ns` and `interval_ns`, and zero the rest. The generator owns it. */
struct health {
    struct arena *arena;      /* the report's, for the words of errors */
    int64_t fixed_timeout_ns; /* 0 to follow the server's pace */
    int64_t interval_ns;      /* a timeout that follows the pace is at least twice this */

    int64_t slowest_ns;       /* the longest call that has succeeded, in any level */
    int64_t silent_since_ns;  /* when the first request was sent that no answer has followed; or 0 */
    int64_t failing_since_ns; /* when an unbroken run of failures to get a reply began; or 0 */
    const char *stop_reason;  /* why the load cannot go on, or NULL */

    int64_t finished; /* requests of this level, failed ones included */
    int64_t errors;
    int64_t refusals; /* errors with HTTP 429 */
    ARRAY(struct error_count {
        enum fault fault;
        int status;
        struct error_tally tally;
    }) kinds; /* the errors of this level */
};

/* How long a request may take. */
int64_t health_timeout_ns(const struct health *health);

static inline void health_note_start(struct health *health, int64_t now)
{
    if (!health->silent_since_ns)
        health->silent_since_ns = now;
}

void health_note_success(struct health *health, int64_t call_ns);
/* Returns the kind of failure, in the arena. May set `stop_reason`. */
const char *health_note_failure(struct health *health, const struct client *client, const struct call *call);

/* Moves the counts into the level, and starts afresh. */
void health_take_counts(struct health *health, struct load_level *level);
