/* ShareGPT's records of chats. The questions are sent, and a recorded answer only limits the output. */
#include "load/llm/json_walk.h"
#include "load/llm/prompts/workload.h"

#include <strings.h>

/* vLLM's benchmark has these limits on a first turn. Without them a small context fails. */
enum { LEAST_TOKENS = 4, MOST_QUESTION_TOKENS = 1024, MOST_TURN_TOKENS = 2048 };
enum { BYTES_PER_TOKEN = 4 };

/* Goes through the entries of a record. */
struct entries {
    struct json json;
    struct slice speaker;   /* of the latest entry */
    struct json_text value; /* of the latest entry; its bytes are NULL unless it is a string */
    struct json_text question;
};

static bool claims(const struct record *record)
{
    array_for_each (member, &record->members) {
        if (slice_is(member->key, "conversations"))
            return true;
    }
    return false;
}

static bool read_member(void *context, struct slice key)
{
    struct entries *entries = context;
    if (slice_is(key, "from") || slice_is(key, "role"))
        return json_walk_string(&entries->json, &entries->speaker);
    if ((slice_is(key, "value") || slice_is(key, "content")) && json_peek(&entries->json) == '"')
        return json_read_text(&entries->json, &entries->value);
    return json_skip(&entries->json);
}

static bool is_among(struct slice speaker, const char *const *names)
{
    for (; *names; names++) {
        if (speaker.size == strlen(*names) && strncasecmp(speaker.bytes, *names, speaker.size) == 0)
            return true;
    }
    return false;
}

/* Moves past the next question that is answered at once. The answer is then `value`. */
static bool find_turn(struct entries *entries)
{
    static const char *const people[] = {"human", "user", NULL};
    static const char *const models[] = {"gpt", "assistant", "chatgpt", "bing", "bard", NULL};
    struct json *json = &entries->json;
    entries->question.raw.bytes = NULL;
    while (json_take(json, '[') || json_take(json, ',')) {
        entries->speaker.size = 0;
        entries->value.raw.bytes = NULL;
        bool is_entry = json_peek(json) != ']' && json_walk_object(json, read_member, entries);
        if (!is_entry)
            return false;
        if (entries->question.raw.bytes && entries->value.raw.bytes && is_among(entries->speaker, models))
            return true;
        entries->question = entries->value;
        if (!is_among(entries->speaker, people))
            entries->question.raw.bytes = NULL;
    }
    return false;
}

static int64_t tokens_in(struct workload_state *state, struct json_text text)
{
    return (int64_t)(json_decode(text, &state->scratch).size + BYTES_PER_TOKEN - 1) / BYTES_PER_TOKEN;
}

static bool inspect(struct workload_state *state, const struct record *record, struct record_facts *facts,
                    struct error *err)
{
    struct slice list = record_get(record, "conversations");
    if (list.size && list.bytes[0] != '[')
        return error_set(err, "its \"conversations\" is no list");
    struct entries entries = {record_cursor(list)};
    if (list.size == 0 || !find_turn(&entries)) {
        facts->skipped = "with no question and answer";
        return true;
    }
    int64_t question = tokens_in(state, entries.question);
    int64_t answer = tokens_in(state, entries.value);
    *facts = (struct record_facts){question, state->options.has_output ? 0 : answer};
    if (MIN(question, answer) < LEAST_TOKENS)
        facts->skipped = "with under 4 tokens in the first question or answer";
    else if (question > MOST_QUESTION_TOKENS || question + answer > MOST_TURN_TOKENS)
        facts->skipped = "with over 1,024 tokens in the first question, or 2,048 in the first turn";
    return true;
}

/* The chat's notes hold the entries that are left. */
static void keep_rest(buffer *notes, struct slice rest, bool is_in_notes)
{
    if (is_in_notes) {
        memmove(notes->items, rest.bytes, rest.size);
        notes->count = rest.size;
    } else {
        buffer_append(notes, rest.bytes, rest.size);
    }
}

static void write_turn(struct workload_state *state, struct turn *turn)
{
    struct entries entries = {0};
    if (turn->record)
        entries.json = record_cursor(record_get(turn->record, "conversations"));
    else
        json_walk_start(&entries.json, turn->notes);
    find_turn(&entries);
    content_append_plain(&turn->text, json_decode(entries.question, &state->scratch));
    if (!state->options.has_output)
        turn->output_tokens = MAX(tokens_in(state, entries.value), 1);
    struct slice rest = slice_between(entries.json.at, entries.json.end);
    turn->has_next = turn->number + 1 < state->options.turns && find_turn(&entries);
    if (turn->has_next)
        keep_rest(turn->notes, rest, !turn->record);
}

const struct workload workload_sharegpt = {claims, inspect, write_turn, .has_own_text = true,
                                           .has_turns = true};
