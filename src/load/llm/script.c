#include "load/llm/script.h"

#include "base/pool.h"
#include "io/json/json_buffer.h"
#include "io/json/json_tree.h"
#include "load/llm/body_secrets.h"
#include "load/llm/prompts/json_members.h"

#include <math.h>

#define LONGEST_MS 1e12

/* perf_analyzer has each value in a list of one. */
static json_object *value_of(json_object *step, const char *key)
{
    json_object *value = json_tree_get(step, key);
    if (json_tree_length(value) == 1)
        return json_tree_at(value, 0);
    return value;
}

static void split_at_messages(struct arena *arena, json_object *body, struct script_step *step)
{
    json_object *messages = json_tree_get(body, "messages");
    if (json_tree_length(messages) == 0)
        return;
    step->messages = json_members_of(arena, messages);
    json_object_object_del(body, "messages");
    step->other_members = json_members_of(arena, body);
}

static bool add_step(struct script *script, json_object *given, struct error *err)
{
    struct arena *arena = &script->arena;
    json_object *body = value_of(given, "payload");
    json_object *session = value_of(given, "session_id");
    json_object *delay = value_of(given, "delay");
    bool is_text = json_object_is_type(body, json_type_string);
    if (!is_text && !json_object_is_type(body, json_type_object))
        return error_set(err, "it has no \"payload\" with one request body");
    struct script_step step = {
        arena_strdup(arena, is_text ? json_object_get_string(body) : json_tree_compact(body)),
        .timestamp_ms = json_tree_as_number(value_of(given, "timestamp")),
        .delay_ms = delay ? json_tree_as_number(delay) : 0, .order = script->steps.count};
    if (!(step.delay_ms >= 0 && step.delay_ms < LONGEST_MS))
        return error_set(err, "its \"delay\" is no number of milliseconds");
    if (!script->model && json_tree_text(body, "model"))
        script->model = arena_strdup(arena, json_tree_text(body, "model"));
    json_object *parsed = is_text ? json_tree_parse(slice_of(step.body), err) : NULL;
    body_secrets_by_name(is_text ? parsed : body, arena, &script->credentials);
    json_object_put(parsed);
    if (session) {
        buffer name = {0};
        json_buffer_append_string(&name, slice_of(json_tree_as_text(session)));
        step.session = buffer_finish(&name, arena);
        split_at_messages(arena, body, &step);
    }
    array_push(&script->steps, step);
    return true;
}

/* An item of "data" is a step, or a list of steps. */
static bool add_steps(struct script *script, json_object *document, struct error *err)
{
    json_object *data = json_tree_get(document, "data");
    size_t count = 0;
    for (size_t i = 0; i < json_tree_length(data); i++) {
        json_object *item = json_tree_at(data, i);
        for (size_t inner = 0; inner < MAX(json_tree_length(item), 1); inner++) {
            count++;
            if (!add_step(script, json_tree_length(item) ? json_tree_at(item, inner) : item, err))
                return error_wrap(err, "step %zu", count);
        }
    }
    if (count == 0)
        return error_set(err, "it has no \"data\" with steps; for JSON Lines use --prompts");
    return true;
}

bool script_read(struct script *script, const text_list *paths, struct error *err)
{
    array_for_each (path, paths) {
        json_object *document = json_tree_read(*path, err);
        bool ok = document && add_steps(script, document, err);
        json_object_put(document);
        if (!ok)
            return error_wrap(err, "%s", *path);
    }
    return true;
}

static int by_time(const void *left, const void *right)
{
    const struct script_step *a = left, *b = right;
    if (a->timestamp_ms != b->timestamp_ms)
        return COMPARE(a->timestamp_ms, b->timestamp_ms);
    return COMPARE(a->order, b->order);
}

bool script_order_by_time(struct script *script, struct error *err)
{
    array_for_each (step, &script->steps) {
        if (!(step->timestamp_ms >= 0 && step->timestamp_ms < LONGEST_MS))
            return error_set(
                err,
                "--fixed-schedule needs a \"timestamp\" in milliseconds from the start, and step %zu has none",
                step->order + 1);
    }
    array_sort(&script->steps, by_time);
    return true;
}

static int by_session(const void *left, const void *right)
{
    const struct script_step *a = left, *b = right;
    if (a->session_order != b->session_order)
        return COMPARE(a->session_order, b->session_order);
    return COMPARE(a->order, b->order);
}

static void claim_session(struct script *script, struct script_chat *chat)
{
    const struct script_step *steps = script->steps.items;
    chat->next_step = chat->end_step = script->unclaimed_step;
    while (chat->end_step < script->steps.count &&
           steps[chat->end_step].session_order == steps[chat->next_step].session_order)
        chat->end_step++;
    script->unclaimed_step = chat->end_step;
    chat->history.count = 0;
    chat->ready_ns = chat->turn_count = 0;
}

bool script_form_chats(struct script *script, size_t count, struct error *err)
{
    array_for_each (step, &script->steps) {
        if (!step->messages)
            return error_set(
                err,
                "--session-concurrency needs a \"session_id\" and a payload with \"messages\", and step %zu lacks one",
                step->order + 1);
    }
    struct pool sessions = {0};
    array_for_each (step, &script->steps)
        step->session_order = pool_intern_text(&sessions, step->session);
    size_t session_count = pool_count(&sessions);
    pool_free(&sessions);
    if (session_count < count)
        return error_set(err, "--session-concurrency %zu needs as many sessions, and the data has %zu", count,
                         session_count);
    array_sort(&script->steps, by_session);
    array_extend(&script->chats, count);
    array_for_each (chat, &script->chats)
        claim_session(script, chat);
    return true;
}

struct script_chat *script_next_chat(struct script *script)
{
    struct script_chat *next = NULL;
    array_for_each (chat, &script->chats) {
        if (!chat->is_busy && chat->next_step < chat->end_step && (!next || chat->ready_ns < next->ready_ns))
            next = chat;
    }
    return next;
}

const struct script_step *script_begin_turn(struct script *script, struct script_chat *chat, buffer *body)
{
    const struct script_step *step = &script->steps.items[chat->next_step];
    chat->is_busy = true;
    chat->turn_count++;
    body->count = 0;
    struct lap_json json = json_buffer_writer(body);
    lap_json_begin_object(&json);
    lap_json_raw(&json, step->other_members);
    lap_json_begin_array_member(&json, "messages");
    lap_json_raw(&json, buffer_text(&chat->history));
    lap_json_raw(&json, step->messages);
    lap_json_end_array(&json);
    lap_json_end_object(&json);
    return step;
}

void script_end_turn(struct script *script, struct script_chat *chat, const struct answer *answer,
                     int64_t now)
{
    const struct script_step *step = &script->steps.items[chat->next_step++];
    if (answer) {
        buffer_printf(&chat->history, "%s%s", chat->history.count ? "," : "", step->messages);
        answer_write_message(answer, &chat->history);
    }
    chat->is_busy = false;
    chat->ready_ns = now + llround(step->delay_ms * 1e6);
    if (chat->next_step == chat->end_step)
        claim_session(script, chat);
}

void script_free(struct script *script)
{
    array_for_each (chat, &script->chats)
        array_free(&chat->history);
    array_free(&script->chats);
    array_free(&script->steps);
    array_free(&script->credentials);
    arena_free(&script->arena);
}
