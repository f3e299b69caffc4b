/* Prompts of --input-tokens that differ from their first word. */
#include "load/llm/prompts/workload.h"

static void write_turn(struct workload_state *state, struct turn *turn)
{
    turn->output_tokens = token_length_draw(state->options.output, &state->length_seed);
    int64_t tokens = token_length_draw(state->options.input, &state->length_seed);
    words_append_unique(&state->words, &turn->text, words_in_prompt(&state->words, (double)tokens));
    turn->has_next = true;
}

const struct workload workload_made_up = {.write_turn = write_turn, .has_turns = true};
