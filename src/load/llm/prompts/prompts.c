#include "load/llm/prompts/prompts.h"

#include "base/platform.h"

#include <math.h>

enum {
    PROBE_TOKENS = 4,
    LEAST_RESPONSE_TOKENS = 16, /* OpenAI refuses a lower max_output_tokens */
    QUERY_WORDS = 16,
};

bool prompts_open(struct prompts *prompts, struct load_report *report, struct error *err)
{
    struct workload_state *state = &prompts->state;
    uint64_t seeds[4];
    if (!platform_random_bytes(seeds, sizeof seeds))
        return error_set(err, "the system gives no random numbers");
    state->words = (struct words){.tokens_per_word = 1, .next_number = seeds[0]};
    state->images = (struct images){state->options.image_width, state->options.image_height, seeds[1]};
    state->pass_seed = seeds[2];
    prompts->prefix_seed = seeds[3];
    if (!bodies_read_extra(state, err))
        return false;
    return !state->options.path ||
           prompt_file_open(&prompts->file, state, report, report->plan.has_fixed_schedule, err);
}

void prompts_restart(struct prompts *prompts, bool is_counted)
{
    prompts->is_counted = is_counted;
    prompts->state.length_seed = (uint64_t)prompts->state.options.seed;
    prompt_file_restart(&prompts->file);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* Which of `count` things the chat takes in turn, while others come round each `period` chats. Where the two
 * would keep in step, each server would get only some of the models or prefixes, so a round is shifted. */
static uint64_t take_in_turn(const struct chat *chat, uint64_t count, uint64_t period)
{
    uint64_t divisor = common_divisor(count, period);
    uint64_t shift = divisor > 1 ? chat->number / (count / divisor * period) : 0;
    return (chat->number + shift) % count;
}

static struct turn *empty_turn(struct prompts *prompts)
{
    struct turn *turn = &prompts->turn;
    *turn = (struct turn){.text = turn->text, .messages = turn->messages, .members = turn->members};
    turn->text.count = turn->messages.count = turn->members.count = 0;
    return turn;
}

static void write_prefix(struct prompts *prompts, const struct chat *chat)
{
    const struct prompt_options *options = &prompts->state.options;
    uint64_t choice =
        take_in_turn(chat, (uint64_t)options->prefix_count, prompts->server_count * prompts->models.count);
    words_append(&prompts->turn.text, prompts->prefix_seed + choice,
                 words_in(&prompts->state.words, (double)options->prefix_tokens));
}

/* The first time that a record is measured, it goes as the user wrote it. At any other, unique words go
 * before it. */
static bool take_record(struct prompts *prompts, struct chat *chat, struct error *err)
{
    if (!prompt_file_next(&prompts->file, &prompts->turn.record, &chat->workload, err))
        return false;
    if (prompts->is_counted && prompts->file.taken_count > prompts->written_lines)
        prompts->written_lines = prompts->file.taken_count;
    else if (chat->workload->has_own_text)
        words_append_unique(&prompts->state.words, &prompts->turn.text, NAMING_WORDS);
    return true;
}

/* Fills the turn with one text, or with its messages. */
static bool fill_turn(struct prompts *prompts, struct chat *chat, struct error *err)
{
    struct workload_state *state = &prompts->state;
    struct turn *turn = empty_turn(prompts);
    turn->number = chat->turn_count;
    turn->notes = &chat->notes;
    if (turn->number == 0) {
        chat->workload = &workload_made_up;
        write_prefix(prompts, chat);
        if (state->options.path && !take_record(prompts, chat, err))
            return false;
    }
    chat->workload->write_turn(state, turn);
    if (turn->output_tokens == 0)
        turn->output_tokens = token_length_draw(state->options.output, &state->length_seed);
    return true;
}

static void write_user_message(struct prompts *prompts, int64_t image_count, struct lap_json *json)
{
    struct content content = {buffer_slice(&prompts->turn.text), NULL, &prompts->state.images, image_count};
    lap_json_begin_object(json);
    lap_json_string_member(json, "role", "user");
    lap_json_key(json, "content");
    content_write(json, prompts->state.api, &content);
    lap_json_end_object(json);
}

/* What a request holds beside its turn. */
struct request_shape {
    const char *model;
    int64_t image_count;
    int64_t text_count;
};

static void write_messages(struct prompts *prompts, struct chat *chat, int64_t image_count,
                           struct lap_json *json)
{
    buffer *body = json->target;
    lap_json_begin_array(json);
    size_t start = body->count;
    lap_json_raw(json, buffer_text(&chat->history));
    if (prompts->turn.messages.count)
        lap_json_raw(json, buffer_text(&prompts->turn.messages));
    else
        write_user_message(prompts, image_count, json);
    if (chat->has_next) {
        size_t known = chat->history.count;
        buffer_append(&chat->history, body->items + start + known, body->count - start - known);
    }
    lap_json_end_array(json);
}

/* The turn holds the first text, and is filled again for each of the others. */
static bool write_texts(struct prompts *prompts, struct chat *chat, int64_t count, struct lap_json *json,
                        struct error *err)
{
    struct workload_state *state = &prompts->state;
    bool is_list = count > 1 || state->api == API_RERANK;
    if (is_list)
        lap_json_begin_array(json);
    for (int64_t i = 0; i < count; i++) {
        if (i > 0 && !fill_turn(prompts, chat, err))
            return false;
        content_write_string(json, buffer_slice(&prompts->turn.text));
    }
    if (is_list)
        lap_json_end_array(json);
    if (state->api == API_RERANK && !json_object_object_get_ex(state->extra, "query", NULL)) {
        state->scratch.count = 0;
        words_append_unique(&state->words, &state->scratch, QUERY_WORDS);
        lap_json_string_member(json, "query", buffer_text(&state->scratch));
    }
    return true;
}

static bool write_body(struct prompts *prompts, struct chat *chat, struct request_shape shape, buffer *body,
                       struct error *err)
{
    enum llm_api api = prompts->state.api;
    struct lap_json json = body_begin(&prompts->form, api, shape.model, &prompts->turn, body);
    if (apis[api].takes_messages)
        write_messages(prompts, chat, shape.image_count, &json);
    else if (!write_texts(prompts, chat, shape.text_count, &json, err))
        return false;
    lap_json_end_object(&json);
    return true;
}

static struct request_shape full_shape(const struct prompts *prompts, const struct chat *chat)
{
    return (struct request_shape){
        prompts->models.items[take_in_turn(chat, prompts->models.count, prompts->server_count)],
        prompts->state.options.image_count, prompts->state.options.batch_size};
}

void prompts_write_probe(struct prompts *prompts, const char *model, int64_t word_count, buffer *body)
{
    struct turn *turn = empty_turn(prompts);
    turn->output_tokens = prompts->state.api == API_RESPONSES ? LEAST_RESPONSE_TOKENS : PROBE_TOKENS;
    words_append_unique(&prompts->state.words, &turn->text, word_count);
    write_body(prompts, &(struct chat){0}, (struct request_shape){model, 0, 1}, body, &(struct error){0});
}

double prompts_mean_input_tokens(const struct prompts *prompts)
{
    const struct prompt_options *options = &prompts->state.options;
    return options->path ? prompts->file.survey.mean_input_tokens : options->input.mean;
}

bool prompts_write_trial(struct prompts *prompts, buffer *body, struct error *err)
{
    struct workload_state *state = &prompts->state;
    struct chat chat = {0};
    double input_tokens = prompts_mean_input_tokens(prompts);
    bool ok = true;
    if (input_tokens > 0) {
        struct turn *turn = empty_turn(prompts);
        write_prefix(prompts, &chat);
        words_append_unique(&state->words, &turn->text, words_in_prompt(&state->words, input_tokens));
    } else {
        ok = fill_turn(prompts, &chat, err);
    }
    prompts->turn.output_tokens =
        llround(state->options.path ? prompts->file.survey.mean_output_tokens : state->options.output.mean);
    ok = ok && write_body(prompts, &chat, full_shape(prompts, &chat), body, err);
    array_free(&chat.notes);
    return ok;
}

bool prompts_write_turn(struct prompts *prompts, struct chat *chat, buffer *body, struct error *err)
{
    if (!fill_turn(prompts, chat, err))
        return false;
    chat->has_next = prompts->turn.has_next && chat->turn_count + 1 < prompts->state.options.turns;
    bool ok = write_body(prompts, chat, full_shape(prompts, chat), body, err);
    chat->turn_count++;
    return ok;
}

void prompts_free(struct prompts *prompts)
{
    json_object_put(prompts->state.extra);
    images_free(&prompts->state.images);
    array_free(&prompts->state.scratch);
    prompt_file_close(&prompts->file);
    array_free(&prompts->turn.text);
    array_free(&prompts->turn.messages);
    array_free(&prompts->turn.members);
    array_free(&prompts->models);
}
