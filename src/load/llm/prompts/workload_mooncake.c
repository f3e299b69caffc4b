/* Mooncake's traces: lengths without text, and an id for each block of a prompt. Two prompts share as many
 * blocks as they share leading ids. */
#include "load/llm/json_walk.h"
#include "load/llm/prompts/workload.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Goes through the ids of one prompt, and writes their blocks unless `text` is NULL. */
struct blocks {
    struct json json;
    const struct workload_state *state;
    buffer *text;
    int64_t wanted_words, written_words;
    int64_t count;
};

static bool claims(const struct record *record)
{
    return record_get(record, "input_length").size || record_get(record, "hash_ids").size;
}

/* Most traces count their ids off. Others have hashes, which may be strings or be past 63 bits. */
static uint64_t number_of(struct slice id)
{
    int64_t number = json_scale_number(id, 0);
    if (number == JSON_NO_NUMBER || number == JSON_HUGE_NUMBER)
        return XXH3_64bits(id.bytes, id.size);
    return (uint64_t)number;
}

static bool take_id(void *context)
{
    struct blocks *blocks = context;
    const struct workload_state *state = blocks->state;
    struct json_text id;
    if (!json_read_text(&blocks->json, &id) || id.raw.size == 0)
        return false;
    blocks->count++;
    if (!blocks->text)
        return true;
    /* Rounded at each block's end, so that the errors do not add up. */
    int64_t end = words_in(&state->words, (double)(blocks->count * state->options.block_tokens));
    end = MIN(end, blocks->wanted_words);
    words_append(blocks->text, state->pass_seed + number_of(id.raw), end - blocks->written_words);
    blocks->written_words = end;
    return true;
}

static bool walk_ids(const struct record *record, struct blocks *blocks)
{
    struct slice ids = record_get(record, "hash_ids");
    blocks->json = record_cursor(ids);
    return ids.size == 0 || (ids.bytes[0] == '[' && json_walk_list(&blocks->json, take_id, blocks));
}

/* A trace can hold a request that was given up before its first token, but a limit of 0 is refused. */
static int64_t output_tokens_of(const struct workload_state *state, const struct record *record)
{
    int64_t tokens = record_number(record, "output_length", 0);
    if (tokens == NO_VALUE)
        tokens = record_number(record, "output_tokens", 0);
    if (tokens == NO_VALUE || state->options.has_output)
        return 0;
    return MAX(tokens, 1);
}

static bool is_length(const struct record *record, const char *key, int64_t least)
{
    int64_t tokens = record_number(record, key, 0);
    return tokens >= least && (double)tokens <= MOST_TOKENS;
}

static bool inspect(struct workload_state *state, const struct record *record, struct record_facts *facts,
                    struct error *err)
{
    if (!is_length(record, "input_length", 1))
        return error_set(err, "its \"input_length\" is no number from 1 to 10 million");
    const char *key = record_get(record, "output_length").size ? "output_length" : "output_tokens";
    if (record_get(record, key).size && !is_length(record, key, 0))
        return error_set(err, "its \"%s\" is no number from 0 to 10 million", key);
    struct blocks blocks = {.state = state};
    if (!walk_ids(record, &blocks))
        return error_set(err, "its \"hash_ids\" is no list of ids");
    int64_t tokens = record_number(record, "input_length", 0);
    if ((blocks.count - 1) * state->options.block_tokens >= tokens)
        return error_set(err,
                         "%" PRId64 " tokens have no room for %" PRId64 " hash ids of %" PRId64
                         " tokens each; give the trace's own --block-tokens",
                         tokens, blocks.count, state->options.block_tokens);
    *facts = (struct record_facts){tokens, output_tokens_of(state, record)};
    return true;
}

static void write_turn(struct workload_state *state, struct turn *turn)
{
    int64_t words = words_in_prompt(&state->words, (double)record_number(turn->record, "input_length", 0));
    struct blocks blocks = {.state = state, .text = &turn->text, .wanted_words = words};
    walk_ids(turn->record, &blocks);
    words_append_unique(&state->words, &turn->text, words - blocks.written_words);
    turn->output_tokens = output_tokens_of(state, turn->record);
}

static const char *const members[] = {"timestamp",     "input_length", "output_length",
                                      "output_tokens", "hash_ids",     NULL};

const struct workload workload_mooncake = {claims, inspect, write_turn, members, .shares_prefixes = true};
