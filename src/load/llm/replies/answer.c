#include "load/llm/replies/answer.h"

#include "io/json/json_buffer.h"
#include "io/json/json_tree.h"

/* More than any model makes at once. It bounds the search for a call. */
enum { MOST_CALLS = 1024 };

static struct tool_call *find_call(struct answer *answer, int index)
{
    array_for_each (call, &answer->calls) {
        if (call->index == index)
            return call;
    }
    if (answer->calls.count == MOST_CALLS)
        return NULL;
    array_push(&answer->calls, (struct tool_call){index});
    return array_last(&answer->calls);
}

static void add_piece(struct tool_call *call, json_object *piece)
{
    json_object *function = json_tree_get(piece, "function");
    const char *id = json_tree_text(piece, "id");
    const char *name = json_tree_text(function, "name");
    const char *arguments = json_tree_text(function, "arguments");
    /* Some servers repeat the id and the name in every piece. */
    if (id && call->id.count == 0)
        buffer_append_text(&call->id, id);
    if (name && call->name.count == 0)
        buffer_append_text(&call->name, name);
    if (arguments)
        buffer_append_text(&call->arguments, arguments);
}

void answer_add_tool_calls(struct answer *answer, struct slice event)
{
    json_object *document = json_tree_parse(event, &(struct error){0});
    json_object *choice = json_tree_at(json_tree_get(document, "choices"), 0);
    json_object *message = json_tree_get(choice, "delta");
    if (!message)
        message = json_tree_get(choice, "message");
    json_object *pieces = json_tree_get(message, "tool_calls");
    bool is_first_choice = json_object_get_int(json_tree_get(choice, "index")) == 0;
    for (size_t i = 0; is_first_choice && i < json_tree_length(pieces); i++) {
        json_object *piece = json_tree_at(pieces, i);
        json_object *index = json_tree_get(piece, "index");
        struct tool_call *call = find_call(answer, index ? json_object_get_int(index) : (int)i);
        if (call)
            add_piece(call, piece);
    }
    json_object_put(document);
}

static void write_call(struct lap_json *json, const struct tool_call *call)
{
    lap_json_begin_object(json);
    lap_json_string_member(json, "id", buffer_text(&call->id));
    lap_json_string_member(json, "type", "function");
    lap_json_begin_object_member(json, "function");
    lap_json_string_member(json, "name", buffer_text(&call->name));
    lap_json_string_member(json, "arguments", buffer_text(&call->arguments));
    lap_json_end_object(json);
    lap_json_end_object(json);
}

void answer_write_message(const struct answer *answer, buffer *history)
{
    struct lap_json json = json_buffer_writer(history);
    json.has_items = history->count > 0;
    lap_json_begin_object(&json);
    if (answer->is_item)
        lap_json_string_member(&json, "type", "message");
    lap_json_string_member(&json, "role", "assistant");
    if (answer->text.count || answer->calls.count == 0) {
        lap_json_key(&json, "content");
        lap_json_begin_raw(&json);
        buffer_printf(history, "\"%s\"", buffer_text(&answer->text));
    }
    if (answer->calls.count) {
        lap_json_begin_array_member(&json, "tool_calls");
        array_for_each (call, &answer->calls)
            write_call(&json, call);
        lap_json_end_array(&json);
    }
    lap_json_end_object(&json);
}

void answer_clear(struct answer *answer)
{
    array_for_each (call, &answer->calls) {
        array_free(&call->id);
        array_free(&call->name);
        array_free(&call->arguments);
    }
    answer->calls.count = answer->text.count = 0;
}

void answer_free(struct answer *answer)
{
    answer_clear(answer);
    array_free(&answer->calls);
    array_free(&answer->text);
}
