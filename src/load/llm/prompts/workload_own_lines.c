/* The user's own prompts: a string, or an object with a text or messages, and perhaps settings. */
#include "io/json/json_buffer.h"
#include "load/llm/prompts/json_members.h"
#include "load/llm/prompts/workload.h"

#define TEXT_KEYS "prompt", "text", "input", "text_input"
#define LIMIT_KEYS \
    "output_length", "output_tokens", "max_tokens", "max_completion_tokens", "max_output_tokens"
#define PASSED_KEYS "model", "tools", "tool_choice", "response_format", "temperature", "top_p", "stop"

static const char *const text_keys[] = {TEXT_KEYS, NULL};
static const char *const limit_keys[] = {LIMIT_KEYS, NULL};
static const char *const passed_keys[] = {PASSED_KEYS, NULL};
static const char *const members[] = {TEXT_KEYS, LIMIT_KEYS, PASSED_KEYS, "messages", "timestamp", NULL};

/* A record as a tree. `holder` owns the rest. */
struct line {
    json_object *holder;
    json_object *value;
    json_object *messages; /* NULL if the line has none, or the API takes none */
    json_object *text;
    json_object *limit;
};

static bool claims(const struct record *record)
{
    for (const char *const *key = text_keys; *key; key++) {
        if (record_get(record, *key).size)
            return true;
    }
    return record_get(record, "messages").size > 0;
}

/* The value of the first of `keys` that the object has. */
static json_object *first_member(json_object *object, const char *const *keys)
{
    for (; *keys; keys++) {
        json_object *value = json_tree_get(object, *keys);
        if (value)
            return value;
    }
    return NULL;
}

static struct line parse_line(struct workload_state *state, const struct record *record)
{
    /* In an object, since a bare string is no document. */
    state->scratch.count = 0;
    buffer_printf(&state->scratch, "{\"line\":%.*s}", (int)record->text.size, record->text.bytes);
    struct error ignored;
    struct line line = {json_tree_parse(buffer_slice(&state->scratch), &ignored)};
    line.value = line.text = json_tree_get(line.holder, "line");
    if (!json_object_is_type(line.value, json_type_string))
        line.text = first_member(line.value, text_keys);
    line.limit = first_member(line.value, limit_keys);
    json_object *messages =
        first_member(line.value, (const char *[]){"messages", apis[state->api].input_key, NULL});
    if (apis[state->api].takes_messages && json_tree_length(messages))
        line.messages = messages;
    return line;
}

static bool check_line(const struct line *line, bool takes_messages, struct error *err)
{
    if (!line->holder)
        return error_set(err, "it is not one JSON value");
    double tokens = json_tree_as_number(line->limit);
    if (line->limit && !(tokens >= 1 && tokens <= INT32_MAX))
        return error_set(err, "its output length is no number from 1");
    for (size_t i = 0; i < json_tree_length(line->messages); i++) {
        if (!json_object_is_type(json_tree_at(line->messages, i), json_type_object))
            return error_set(err, "its message %zu is no object", i + 1);
    }
    if (line->messages || json_object_is_type(line->text, json_type_string))
        return true;
    return error_set(
        err, "it is neither a string nor an object with \"prompt\"%s, \"conversations\" or \"input_length\"",
        takes_messages ? ", \"messages\"" : "");
}

static int64_t output_tokens_of(const struct line *line)
{
    return line->limit ? (int64_t)json_tree_as_number(line->limit) : 0;
}

static bool inspect(struct workload_state *state, const struct record *record, struct record_facts *facts,
                    struct error *err)
{
    struct line line = parse_line(state, record);
    bool ok = check_line(&line, apis[state->api].takes_messages, err);
    if (ok)
        facts->output_tokens = output_tokens_of(&line);
    json_object_put(line.holder);
    return ok;
}

static bool has_role(json_object *message, const char *role)
{
    return slice_is(json_tree_as_string(json_tree_get(message, "role")), role);
}

/* Writes a message with words before its content, and images after it. */
static void write_message(struct workload_state *state, struct lap_json *json, json_object *message,
                          struct slice start, int64_t image_count)
{
    if (start.size == 0 && image_count == 0) {
        lap_json_raw(json, json_tree_compact(message));
        return;
    }
    struct arena arena = {0};
    buffer text = {0};
    json_object *given = json_tree_get(message, "content");
    buffer_append(&text, start.bytes, start.size);
    content_append_plain(&text, json_tree_as_string(given));
    struct content content = {buffer_slice(&text), NULL, &state->images, image_count};
    if (json_object_is_type(given, json_type_array))
        content.parts = json_members_of(&arena, given);
    json_object_object_del(message, "content");
    lap_json_begin_object(json);
    lap_json_raw(json, json_members_of(&arena, message));
    lap_json_key(json, "content");
    content_write(json, state->api, &content);
    lap_json_end_object(json);
    array_free(&text);
    arena_free(&arena);
}

/* The turn's start goes into the first message of the user, so that a system message before it stays shared.
 * Images go into the last. */
static void write_messages(struct workload_state *state, json_object *messages, struct turn *turn,
                           struct lap_json *body_members)
{
    size_t count = json_tree_length(messages);
    size_t first = SIZE_MAX;
    size_t last = 0;
    for (size_t i = 0; i < count; i++) {
        if (has_role(json_tree_at(messages, i), "user")) {
            first = MIN(first, i);
            last = i;
        }
    }
    first = MIN(first, last);
    struct lap_json json = json_buffer_writer(&turn->messages);
    for (size_t i = 0; i < count; i++) {
        json_object *message = json_tree_at(messages, i);
        struct slice start = i == first ? buffer_slice(&turn->text) : slice_of("");
        bool is_system_member =
            state->api == API_MESSAGES && i == 0 && first > 0 && has_role(message, "system");
        if (!is_system_member) {
            write_message(state, &json, message, start, i == last ? state->options.image_count : 0);
        } else if (!json_object_object_get_ex(state->extra, "system", NULL)) {
            lap_json_key(body_members, "system");
            lap_json_raw(body_members, json_tree_compact(json_tree_get(message, "content")));
        }
    }
}

static void write_turn(struct workload_state *state, struct turn *turn)
{
    struct line line = parse_line(state, turn->record);
    struct lap_json json = json_buffer_writer(&turn->members);
    for (const char *const *key = passed_keys; *key; key++) {
        json_object *value = json_tree_get(line.value, *key);
        if (!value || json_object_object_get_ex(state->extra, *key, NULL))
            continue;
        turn->has_model |= text_is(*key, "model");
        lap_json_key(&json, *key);
        lap_json_raw(&json, json_tree_compact(value));
    }
    if (line.messages)
        write_messages(state, line.messages, turn, &json);
    else
        content_append_plain(&turn->text, json_tree_as_string(line.text));
    turn->output_tokens = output_tokens_of(&line);
    json_object_put(line.holder);
}

const struct workload workload_own_lines = {claims, inspect, write_turn, members, .has_own_text = true};
