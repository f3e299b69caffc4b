#include "record/statuses.h"

#include "base/clock.h"
#include "io/folder.h"
#include "io/json/json_tree.h"

/* For how long a recorder that has not finished may be silent. A large trace takes minutes to write. */
#define PATIENCE_NS (10 * NS_PER_SECOND)
#define WRITING_PATIENCE_NS (600 * NS_PER_SECOND)

static enum recorder_state state_named(const char *name)
{
    static const char *const names[] = {"loaded", "armed", "waiting", "recording", "writing",
                                        "timing", "done",  "aside",   "failed"};
    for (size_t state = 0; name && state < COUNT_OF(names); state++) {
        if (text_is(name, names[state]))
            return (enum recorder_state)state;
    }
    return RECORDER_LOADED;
}

static const char *copy_text(struct arena *arena, json_object *object, const char *key)
{
    const char *text = json_tree_text(object, key);
    return text ? arena_strdup(arena, text) : NULL;
}

static int64_t integer_of(json_object *object, const char *key)
{
    return json_object_get_int64(json_tree_get(object, key));
}

static void add_status(struct statuses *statuses, json_object *object)
{
    struct arena *arena = &statuses->arena;
    struct recorder_status status = {
        .state = state_named(json_tree_text(object, "state")),
        .framework = copy_text(arena, object, "framework"),
        .source = copy_text(arena, object, "source"),
        .rank = copy_text(arena, object, "rank"),
        .step = integer_of(object, "step"),
        .first = integer_of(object, "first"),
        .last = integer_of(object, "last"),
        .request = integer_of(object, "request"),
    };
    if (status.framework)
        array_push(&statuses->list, status);
    json_object *warnings = json_tree_get(object, "warnings");
    for (size_t i = 0; i < json_tree_length(warnings); i++) {
        const char *warning = json_tree_as_text(json_tree_at(warnings, i));
        if (!text_list_has(&statuses->warnings, warning))
            array_push(&statuses->warnings, arena_strdup(arena, warning));
    }
}

void statuses_read(struct statuses *statuses, const char *work_folder)
{
    struct statuses old = *statuses;
    *statuses = (struct statuses){0};
    text_list names = {0};
    folder_list_names(&statuses->arena, work_folder, &names);
    array_for_each (name, &names) {
        if (!text_starts_with(*name, "status-"))
            continue;
        struct error ignored;
        json_object *object =
            json_tree_read(arena_printf(&statuses->arena, "%s/%s", work_folder, *name), &ignored);
        add_status(statuses, object);
        json_object_put(object);
    }
    array_for_each (status, &statuses->list) {
        /* Under --on-signal, one that is done goes on counting steps. */
        uint64_t step = status->state == RECORDER_DONE ? 0 : (uint64_t)status->step;
        statuses->digest += step * (RECORDER_FAILED + 1) + status->state;
    }
    statuses->changed_ns = statuses->digest == old.digest ? old.changed_ns : now_ns();
    array_free(&names);
    statuses_free(&old);
}

static bool has_rank_begun(const struct statuses *statuses, const char *rank)
{
    array_for_each (status, &statuses->list) {
        if (status->state != RECORDER_LOADED && status->rank && text_is(status->rank, rank))
            return true;
    }
    return false;
}

/* A launcher or a data loader's worker loads a framework too, but never takes a step. */
static bool is_pending(const struct statuses *statuses, const struct recorder_status *status, int64_t request)
{
    if (status->state == RECORDER_LOADED)
        return status->rank && !has_rank_begun(statuses, status->rank);
    return status->state < RECORDER_DONE || (status->state == RECORDER_DONE && status->request != request);
}

bool statuses_are_done(const struct statuses *statuses, int64_t request)
{
    bool is_any_done = false;
    int64_t patience_ns = 0;
    array_for_each (status, &statuses->list) {
        is_any_done |= status->state == RECORDER_DONE && status->request == request;
        if (is_pending(statuses, status, request))
            patience_ns =
                MAX(patience_ns, status->state == RECORDER_WRITING ? WRITING_PATIENCE_NS : PATIENCE_NS);
    }
    return is_any_done && now_ns() - statuses->changed_ns >= patience_ns;
}

static int urgency(enum recorder_state state)
{
    static const int urgencies[] = {[RECORDER_LOADED] = 0, [RECORDER_FAILED] = 1,  [RECORDER_ASIDE] = 2,
                                    [RECORDER_ARMED] = 3,  [RECORDER_WAITING] = 4, [RECORDER_DONE] = 5,
                                    [RECORDER_TIMING] = 6, [RECORDER_WRITING] = 7, [RECORDER_RECORDING] = 8};
    return urgencies[state];
}

const struct recorder_status *statuses_foremost(const struct statuses *statuses)
{
    const struct recorder_status *foremost = NULL;
    array_for_each (status, &statuses->list) {
        if (!foremost || urgency(status->state) > urgency(foremost->state))
            foremost = status;
    }
    return foremost;
}

void statuses_free(struct statuses *statuses)
{
    array_free(&statuses->list);
    array_free(&statuses->warnings);
    arena_free(&statuses->arena);
}
