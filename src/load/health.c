#include "load/health.h"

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
    int64_t by_pace =
        health->slowest_ns ? MAX(SLOWEST_FACTOR * health->slowest_ns, LEAST_TIMEOUT_NS) : FIRST_TIMEOUT_NS;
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
    int status = call->fault == FAULT_HTTP_STATUS || call->fault == FAULT_GRPC_STATUS ? call->status : 0;
    array_for_each (kind, &health->kinds) {
        if (kind->fault == call->fault && kind->status == status)
            return &kind->tally;
    }
    struct error_tally tally = {call_fault_name(health->arena, call->fault, status),
                                client_explain(client, health->arena, call)};
    array_push(&health->kinds, (struct error_count){call->fault, status, tally});
    return &array_last(&health->kinds)->tally;
}

static const char *judge(struct health *health, const struct call *call)
{
    switch (call->fault) {
    case FAULT_WRONG_OUTPUT:
        return "the model's output is not what validation_data expects";
    case FAULT_HTTP_STATUS:
    case FAULT_GRPC_STATUS:
    case FAULT_SERVER:
        health->silent_since_ns = health->failing_since_ns = 0;
        return NULL;
    case FAULT_TIMEOUT: {
        int64_t silence_ns = health->silent_since_ns ? call->end_ns - health->silent_since_ns : 0;
        bool is_cold = !health->slowest_ns && !health->fixed_timeout_ns;
        return silence_ns < (is_cold ? 1 : 2) * health_timeout_ns(health)
                   ? NULL
                   : arena_printf(health->arena, "the server has finished no request for %s",
                                  format_duration(silence_ns).text);
    }
    default:
        health->failing_since_ns = health->failing_since_ns ? health->failing_since_ns : call->end_ns;
        return call->end_ns - health->failing_since_ns < FAILING_NS
                   ? NULL
                   : arena_printf(health->arena, "no request has had a proper reply for %s",
                                  format_duration(call->end_ns - health->failing_since_ns).text);
    }
}

void health_note_failure(struct health *health, const struct client *client, const struct call *call)
{
    health->finished++;
    health->errors++;
    find_tally(health, client, call)->count++;
    health->verdict = health->verdict ? health->verdict : judge(health, call);
}

void health_take_counts(struct health *health, struct load_level *level)
{
    struct error_tally *tallies = arena_new(health->arena, struct error_tally, health->kinds.count);
    for (size_t i = 0; i < health->kinds.count; i++)
        tallies[i] = health->kinds.items[i].tally;
    level->error_kinds = tallies;
    level->error_kind_count = health->kinds.count;
    level->errors = health->errors;
    level->finished = health->finished;
    array_free(&health->kinds);
    health->errors = health->finished = health->silent_since_ns = health->failing_since_ns = 0;
}
