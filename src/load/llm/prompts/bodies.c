#include "load/llm/prompts/bodies.h"

#include "io/json/json_buffer.h"
#include "load/llm/prompts/json_members.h"

bool bodies_read_extra(struct workload_state *state, struct error *err)
{
    const char *input_key = apis[state->api].input_key;
    state->extra = memory_check(json_object_new_object());
    array_for_each (text, &state->options.extra_bodies) {
        json_object *body = json_tree_parse(slice_of(*text), err);
        bool ok = json_object_is_type(body, json_type_object) && !json_tree_get(body, input_key);
        json_tree_for_each(member, body)
        {
            json_object_object_add(state->extra, json_tree_key(member),
                                   json_object_get(json_tree_value(member)));
        }
        json_object_put(body);
        if (!ok)
            return error_set(err,
                             "--extra-body takes a JSON object without \"%s\", such as '{\"temperature\":0}'",
                             input_key);
    }
    return true;
}

static bool is_set(const struct workload_state *state, const char *key)
{
    return json_object_object_get_ex(state->extra, key, NULL);
}

static const char *choose_limit_key(const struct workload_state *state, unsigned dialect)
{
    const char *usual = apis[state->api].limit_key;
    if (!usual || is_set(state, usual) || is_set(state, "max_completion_tokens"))
        return NULL;
    return dialect & DIALECT_NEW_LIMIT ? "max_completion_tokens" : usual;
}

/* The user's members win, and a null removes one. */
struct body_form body_form_of(struct arena *arena, const struct workload_state *state, unsigned dialect)
{
    json_object *body = memory_check(json_object_new_object());
    bool generates = apis[state->api].limit_key != NULL;
    bool streams = generates && !state->options.is_unstreamed &&
                   (!is_set(state, "stream") || json_tree_is_true(state->extra, "stream"));
    if (streams)
        json_object_object_add(body, "stream", json_object_new_boolean(true));
    if (streams && dialect & DIALECT_STREAM_OPTIONS)
        json_object_object_add(body, "stream_options",
                               json_tree_parse(slice_of("{\"include_usage\":true}"), &(struct error){0}));
    if (generates && dialect & DIALECT_IGNORES_EOS)
        json_object_object_add(body, "ignore_eos", json_object_new_boolean(true));
    json_tree_for_each(member, state->extra)
    {
        json_object_object_del(body, json_tree_key(member));
        if (json_tree_value(member))
            json_object_object_add(body, json_tree_key(member), json_object_get(json_tree_value(member)));
    }
    struct body_form form = {json_members_of(arena, body), choose_limit_key(state, dialect),
                             !is_set(state, "model")};
    json_object_put(body);
    return form;
}

struct lap_json body_begin(const struct body_form *form, enum llm_api api, const char *model,
                           const struct turn *turn, buffer *body)
{
    body->count = 0;
    struct lap_json json = json_buffer_writer(body);
    lap_json_begin_object(&json);
    if (form->names_model && !turn->has_model)
        lap_json_string_member(&json, "model", model);
    lap_json_raw(&json, form->common_members);
    if (form->limit_key)
        lap_json_int_member(&json, form->limit_key, turn->output_tokens);
    lap_json_raw(&json, buffer_text(&turn->members));
    lap_json_key(&json, apis[api].input_key);
    return json;
}
