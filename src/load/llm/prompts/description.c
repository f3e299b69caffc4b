#include "load/llm/prompts/description.h"

#include "base/units.h"
#include "net/secrets.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The order of members does not count. Nor does a credential, which is no part of the work, and which a
 * digest would help to guess. */
static uint64_t digest_of(json_object *value, uint64_t seed)
{
    uint64_t digest = seed;
    json_tree_for_each(member, value)
    {
        const char *name = json_tree_key(member);
        if (!secrets_is_credential_name(name))
            digest += digest_of(json_tree_value(member), XXH3_64bits_withSeed(name, strlen(name), seed));
    }
    for (size_t i = 0; i < json_tree_length(value); i++)
        digest = digest_of(json_tree_at(value, i), digest + 1);
    if (json_object_is_type(value, json_type_object) || json_object_is_type(value, json_type_array))
        return digest;
    const char *text = json_tree_compact(value);
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static void describe_requests(buffer *text, const struct prompts *prompts)
{
    const struct prompt_options *options = &prompts->state.options;
    uint64_t extra = digest_of(prompts->state.extra, 0);
    if (options->path && options->has_output)
        buffer_append_text(text, ", output tokens given");
    if (options->prefix_count > 1)
        buffer_printf(text, ", %" PRId64 " prefixes", options->prefix_count);
    if (prompts->file.survey.shares_prefixes)
        buffer_printf(text, ", blocks of %" PRId64, options->block_tokens);
    if (options->turns > 1)
        buffer_printf(text, ", %" PRId64 " turns", options->turns);
    if (options->think_ns)
        buffer_printf(text, " %s apart", format_duration(options->think_ns).text);
    if (options->image_count)
        buffer_printf(text, ", %" PRId64 " image%s of %" PRId64 "x%" PRId64, options->image_count,
                      plural((size_t)options->image_count), options->image_width, options->image_height);
    if (options->batch_size > 1)
        buffer_printf(text, ", %" PRId64 " texts", options->batch_size);
    if (options->seed)
        buffer_printf(text, ", seed %" PRId64, options->seed);
    if (options->is_unstreamed)
        buffer_append_text(text, ", not streamed");
    if (extra)
        buffer_printf(text, ", extra body %08" PRIx32, (uint32_t)extra);
}

static void describe_timing(buffer *text, const struct load_plan *plan)
{
    if (plan->mode == LOAD_RATE && plan->gap_shape > 0)
        buffer_printf(text, ", gaps gamma:%g", plan->gap_shape);
    if (plan->has_fixed_schedule)
        buffer_printf(text, ", schedule at speed %g", plan->schedule_speed);
    if (plan->cancel_percent > 0)
        buffer_printf(text, ", %g%% cancelled after %s", plan->cancel_percent,
                      format_duration(plan->cancel_after_ns).text);
}

const char *describe_workload(struct arena *arena, const struct prompts *prompts,
                              const struct load_plan *plan)
{
    const struct prompt_options *options = &prompts->state.options;
    buffer text = {0};
    if (options->path)
        buffer_printf(&text, "prompts %016" PRIx64, prompts->file.survey.digest);
    else
        buffer_printf(&text, "%s tokens in", token_length_describe(arena, options->input));
    buffer_printf(&text, ", %s tokens out, prefix %" PRId64 ", %s",
                  token_length_describe(arena, options->output), options->prefix_tokens,
                  apis[prompts->state.api].path + 1);
    describe_requests(&text, prompts);
    describe_timing(&text, plan);
    return buffer_finish(&text, arena);
}
