#include "load/generator/health.h"

#include "base/units.h"

/* A first request may have to load or compile the model. */
#define FIRST_TIMEOUT_NS (60 * NS_PER_SECOND)
#define LEAST_TIMEOUT_NS (15 * NS_PER_SECOND)
#define FAILING_NS (2 * NS_PER_SECOND)
enum { SLOWEST_FACTOR = 10 };

int64_t health_timeout_ns(const struct health *health)
{
    if (health->fixed_timeout_ns)
        return health->fixed_timeout_ns;
    int64_t by_pace = FIRST_TIMEOUT_NS;
    if (health->slowest_ns)
        by_pace = MAX(SLOWEST_FACTOR * health->slowest_ns, LEAST_TIMEOUT_NS);
    return MAX(by_pace, 2 * health->interval_ns);
}

void health_note_success(struct health *health, int64_t call_ns)
{
    health->finished++;
    health->slowest_ns = MAX(health->slowest_ns, call_ns);
    health->silent_since_ns = health->failing_since_ns = 0;
}

static struct error_tally *find_tally(struct health *health, const struct client *client,
                                      const struct call *call)
{
    int status = 0;
    if (call->fault == FAULT_HTTP_STATUS || call->fault == FAULT_GRPC_STATUS)
        status = call->status;
    array_for_each (kind, &health->kinds) {
        if (kind->fault == call->fault && kind->status == status)
            return &kind->tally;
    }
    struct error_tally tally = {call_fault_name(health->arena, call->fault, status),
                                client_explain(client, health->arena, call)};
    array_push(&health->kinds, (struct error_count){call->fault, status, tally});
    return &array_last(&health->kinds)->tally;
}

/* The load ends after two timeouts of silence, or after one if that is the long timeout of a first request.
 */
static const char *judge_timeout(const struct health *health, const struct call *call)
{
    int64_t silence_ns = health->silent_since_ns ? call->end_ns - health->silent_since_ns : 0;
    bool is_cold = !health->slowest_ns && !health->fixed_timeout_ns;
    if (silence_ns < (is_cold ? 1 : 2) * health_timeout_ns(health))
        return NULL;
    return arena_printf(health->arena, "the server has finished no request for %s",
                        format_duration(silence_ns).text);
}

static const char *judge_missing_reply(struct health *health, const struct call *call)
{
    if (!health->failing_since_ns)
        health->failing_since_ns = call->end_ns;
    int64_t failing_ns = call->end_ns - health->failing_since_ns;
    if (failing_ns < FAILING_NS)
        return NULL;
    return arena_printf(health->arena, "no request has had a proper reply for %s",
                        format_duration(failing_ns).text);
}

/* NULL if the load can go on. */
static const char *reason_to_stop(struct health *health, const struct call *call)
{
    switch (call->fault) {
    case FAULT_WRONG_OUTPUT:
        return "the model's output is not what validation_data expects";
    case FAULT_BAD_INPUT:
        return "the next prompt cannot be read";
    case FAULT_HTTP_STATUS:
    case FAULT_GRPC_STATUS:
    case FAULT_SERVER:
        /* An error is an answer, so the server is alive. */
        health->silent_since_ns = health->failing_since_ns = 0;
        return NULL;
    case FAULT_TIMEOUT:
        return judge_timeout(health, call);
    default:
        return judge_missing_reply(health, call);
    }
}

const char *health_note_failure(struct health *health, const struct client *client, const struct call *call)
{
    health->finished++;
    health->errors++;
    health->refusals += call->status == HTTP_TOO_MANY_REQUESTS;
    struct error_tally *tally = find_tally(health, client, call);
    tally->count++;
    if (!health->stop_reason)
        health->stop_reason = reason_to_stop(health, call);
    return tally->kind;
}

void health_take_counts(struct health *health, struct load_level *level)
{
    struct error_tally *tallies = arena_new(health->arena, struct error_tally, health->kinds.count);
    for (size_t i = 0; i < health->kinds.count; i++)
        tallies[i] = health->kinds.items[i].tally;
    level->error_kinds = tallies;
    level->error_kind_count = health->kinds.count;
    level->errors = health->errors;
    level->refusals = health->refusals;
    level->finished = health->finished;
    array_free(&health->kinds);
    health->errors = health->refusals = health->finished = health->silent_since_ns =
        health->failing_since_ns = 0;
}
