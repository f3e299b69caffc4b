#include "load/server/statistics.h"

/* A counter that grows by more is taken for broken. The margin lets counters be summed. */
#define LARGEST_GROWTH (INT64_MAX / 1024)

json_object *statistics_read(struct client *client, const struct model *model, struct error *err)
{
    /* With steps, one question about all models covers them. */
    if (model->tree.count > 1)
        return client_ask(client, (struct query){ASK_STATISTICS, "", ""}, err);
    return client_ask(client, (struct query){ASK_STATISTICS, client->model, client->version}, err);
}

static const char *text_of(json_object *entry, const char *key)
{
    return json_tree_as_text(json_tree_get(entry, key));
}

static json_object *find_same(json_object *reading, json_object *wanted)
{
    json_object *list = json_tree_get(reading, "model_stats");
    for (size_t i = 0; i < json_tree_length(list); i++) {
        json_object *entry = json_tree_at(list, i);
        if (text_is(text_of(entry, "name"), text_of(wanted, "name")) &&
            text_is(text_of(entry, "version"), text_of(wanted, "version")))
            return entry;
    }
    return NULL;
}

/* json-c reads an integer from a number or a string, and 0 from nothing. Negative if the counter went back.
 */
static int64_t growth(json_object *before, json_object *after, const char *key)
{
    uint64_t from = json_object_get_uint64(json_tree_get(before, key));
    uint64_t to = json_object_get_uint64(json_tree_get(after, key));
    if (to < from || to - from > LARGEST_GROWTH)
        return -1;
    return (int64_t)(to - from);
}

static bool subtract(struct model_statistics *model, json_object *before, json_object *after)
{
    static const char *const names[STAGE_COUNT] = {
        "success", "queue", "compute_input", "compute_infer", "compute_output", "cache_hit", "cache_miss"};
    model->inference_count = growth(before, after, "inference_count");
    model->execution_count = growth(before, after, "execution_count");
    bool is_sound = model->inference_count >= 0 && model->execution_count >= 0;
    for (size_t stage = 0; stage < STAGE_COUNT; stage++) {
        json_object *from = json_tree_get(json_tree_get(before, "inference_stats"), names[stage]);
        json_object *to = json_tree_get(json_tree_get(after, "inference_stats"), names[stage]);
        model->stages[stage] = (struct stage_total){growth(from, to, "count"), growth(from, to, "ns")};
        is_sound = is_sound && model->stages[stage].count >= 0 && model->stages[stage].ns >= 0;
    }
    return is_sound;
}

const struct model_statistics *statistics_between(struct arena *arena, const struct model *model,
                                                  json_object *before, json_object *after)
{
    struct model_statistics *models = arena_new(arena, struct model_statistics, model->tree.count);
    json_object *list = json_tree_get(after, "model_stats");
    for (size_t node = 0; node < model->tree.count; node++) {
        const struct model_statistics *wanted = &model->tree.items[node];
        models[node] = *wanted;
        /* With no version named, it is the one whose counters moved most. */
        for (size_t i = 0; i < json_tree_length(list); i++) {
            json_object *entry = json_tree_at(list, i);
            struct model_statistics found = *wanted;
            if (!text_is(text_of(entry, "name"), wanted->name) ||
                (*wanted->version && !text_is(text_of(entry, "version"), wanted->version)))
                continue;
            if (!subtract(&found, find_same(before, entry), entry))
                return NULL;
            found.version = arena_strdup(arena, text_of(entry, "version"));
            if (found.stages[STAGE_SUCCESS].count >= models[node].stages[STAGE_SUCCESS].count)
                models[node] = found;
        }
    }
    return models;
}
