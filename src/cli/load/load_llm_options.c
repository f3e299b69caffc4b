#include "cli/load/load_llm_options.h"

#include "base/units.h"

#include <math.h>

#define FIELD(name) offsetof(struct load_options, name)
#define LLM(name) FIELD(settings.llm.name)
#define PLAN(name) FIELD(settings.plan.name)
#define LONGEST_TIME_NS (NS_PER_SECOND * 3600 * 24 * 365)
#define LEAST_SPEED 1e-6
#define MOST_PIXELS 5e7 /* in one request */
enum {
    DEFAULT_INPUT_TOKENS = 512,
    DEFAULT_OUTPUT_TOKENS = 128,
    DEFAULT_IMAGE_SIDE = 512,
    MOST_TURNS = 1000000
};

const struct option_row llm_option_rows[] = {
    {"goodput", 0, OPTION_TEXT, PLAN(limits.text), "LIMITS",
     "openai: find the most load within these limits, such as ttft:200ms,tpot:30ms,gap:1s,latency:5s"},
    {"goodput-percent", 0, OPTION_NUMBER, PLAN(limits.percent), "X",
     "of requests that must meet --goodput (90)"},
    {"duration", 0, OPTION_TEXT, FIELD(duration), "TIME", "send for this long at each level"},
    {"ramp", 0, OPTION_TEXT, FIELD(ramp), "TIME", "raise the load over this time before each level"},
    {"extra-body", 0, OPTION_REPEATED, LLM(prompts.extra_bodies), "JSON",
     "members for every request; null removes one"},
    {"no-stream", 0, OPTION_FLAG, LLM(prompts.is_unstreamed), NULL, "ask for whole replies"},
    {"api-key-env", 0, OPTION_TEXT, LLM(key_variable), "NAME", "the variable with the key (OPENAI_API_KEY)"},
    {0},
};

const struct option_row workload_option_rows[] = {
    {"input-tokens", 0, OPTION_TEXT, FIELD(input_tokens), "LENGTH",
     "openai: of a made-up prompt, MEAN[:DEVIATION] or LOW..HIGH (512)"},
    {"output-tokens", 0, OPTION_TEXT, FIELD(output_tokens), "LENGTH",
     "openai: of the reply to ask for (128)"},
    {"seed", 0, OPTION_WHOLE, PLAN(seed), "N", "for the lengths, and the gaps at a rate (0)"},
    {"prefix-tokens", 0, OPTION_COUNT, LLM(prompts.prefix_tokens), "N",
     "put the same N tokens before every prompt"},
    {"prefix-count", 0, OPTION_COUNT, LLM(prompts.prefix_count), "N",
     "different prefixes, taken in turn (1)"},
    {"prompts", 0, OPTION_TEXT, LLM(prompts.path), "FILE",
     "openai: your own prompts, ShareGPT or a Mooncake trace"},
    {"block-tokens", 0, OPTION_COUNT, LLM(prompts.block_tokens), "N", "for each hash id of a trace (512)"},
    {"schedule-speed", 0, OPTION_NUMBER, PLAN(schedule_speed), "X",
     "play --fixed-schedule X times as fast (1)"},
    {"turns", 0, OPTION_COUNT, LLM(prompts.turns), "N", "in each chat, with the server's real replies (1)"},
    {"think-time", 0, OPTION_TEXT, FIELD(think_time), "TIME", "the pause between them (0)"},
    {"images", 0, OPTION_WHOLE, LLM(prompts.image_count), "N", "made-up images in each request (0)"},
    {"image-size", 0, OPTION_TEXT, FIELD(image_size), "WxH", "in pixels (512x512)"},
    {"cancel-percent", 0, OPTION_NUMBER, PLAN(cancel_percent), "X",
     "of requests whose connection is closed (0)"},
    {"cancel-after", 0, OPTION_TEXT, FIELD(cancel_after), "TIME", "this long after sending (0)"},
    {0},
};

static bool parse_length(const char *flag, const char *text, double usual, struct token_length *length,
                         struct error *err)
{
    *length = (struct token_length){usual};
    if (!text || token_length_parse(text, length))
        return true;
    return error_set(err, "%s takes MEAN[:DEVIATION] or LOW..HIGH, from 1 to 10 million, not \"%s\"", flag,
                     text);
}

static bool is_zero_time(const char *text)
{
    char *unit = NULL;
    return strtod(text, &unit) == 0 && unit > text && (!*unit || !isnan(seconds_in(unit)));
}

static bool parse_time(const char *flag, const char *text, bool may_be_zero, int64_t *ns, struct error *err)
{
    if (!text || (may_be_zero && is_zero_time(text)) || (parse_duration(text, ns) && *ns <= LONGEST_TIME_NS))
        return true;
    return error_set(err, "%s takes a time such as 30s or 500ms, not \"%s\"", flag, text);
}

static bool parse_image_size(const char *text, struct prompt_options *prompts, struct error *err)
{
    prompts->image_width = prompts->image_height = DEFAULT_IMAGE_SIDE;
    if (!text)
        return true;
    char *rest = NULL;
    prompts->image_width = strtoll(text, &rest, 10);
    bool has_height = (*rest == 'x' || *rest == 'X') && is_digit(rest[1]);
    if (has_height)
        prompts->image_height = strtoll(rest + 1, &rest, 10);
    if (!has_height || *rest || prompts->image_width < 1 || prompts->image_height < 1)
        return error_set(err, "--image-size takes WIDTHxHEIGHT, such as 640x480, not \"%s\"", text);
    return true;
}

/* Takes NAME:TIME. "e2el" is vLLM's name for the latency. */
static bool parse_limit(const char *text, struct service_limits *limits)
{
    int64_t *limit_ns;
    if (text_matches("ttft:*", text))
        limit_ns = &limits->ttft_ns;
    else if (text_matches("tpot:*", text))
        limit_ns = &limits->tpot_ns;
    else if (text_matches("gap:*", text))
        limit_ns = &limits->gap_ns;
    else if (text_matches("latency:*", text) || text_matches("e2el:*", text))
        limit_ns = &limits->latency_ns;
    else
        return false;
    /* A unit is required: a bare number is milliseconds to vLLM and seconds elsewhere in laptime. */
    return is_letter(text[strlen(text) - 1]) && parse_duration(strchr(text, ':') + 1, limit_ns);
}

static bool parse_limits(struct service_limits *limits, struct error *err)
{
    if (!(limits->percent > 0 && limits->percent <= 100))
        return error_set(err, "--goodput-percent takes a number above 0, up to 100");
    struct arena arena = {0};
    text_list parts = {0};
    text_split(&arena, limits->text, ',', &parts);
    bool ok = parts.count > 0;
    for (size_t i = 0; ok && i < parts.count; i++)
        ok = parse_limit(parts.items[i], limits);
    array_free(&parts);
    arena_free(&arena);
    if (!ok)
        return error_set(
            err, "--goodput takes limits with units, such as ttft:200ms,tpot:30ms,latency:5s, not \"%s\"",
            limits->text);
    return true;
}

static bool shapes_prompts(const struct load_options *options)
{
    const struct prompt_options *prompts = &options->settings.llm.prompts;
    return options->input_tokens || options->output_tokens || prompts->prefix_tokens || prompts->path ||
           prompts->extra_bodies.count || prompts->is_unstreamed || prompts->prefix_count > 1 ||
           prompts->turns > 1 || options->think_time || prompts->image_count || options->image_size;
}

static bool has_level(const struct load_options *options)
{
    return options->concurrency_range || options->rate_range || options->range_start || options->range_end ||
           options->settings.intervals_path;
}

struct rule {
    bool is_broken;
    const char *message;
};

static bool check_rules(const struct rule *rules, size_t count, struct error *err)
{
    for_each (rule, rules, count) {
        if (rule->is_broken)
            return error_set(err, "%s", rule->message);
    }
    return true;
}

static bool check_workload(const struct load_options *options, struct error *err)
{
    const struct load_settings *settings = &options->settings;
    const struct prompt_options *prompts = &settings->llm.prompts;
    const struct load_plan *plan = &settings->plan;
    double pixels =
        (double)prompts->image_count * (double)prompts->image_width * (double)prompts->image_height;
    const struct rule rules[] = {
        {settings->uses_shared_memory || settings->parameters.count,
         "--service-kind openai takes no --shared-memory or --request-parameter; see --extra-body"},
        {plan->has_script && (shapes_prompts(options) || plan->batch_size > 1),
         "--input-data is sent as it is, so -b and the options that shape prompts do not apply"},
        {prompts->path && options->input_tokens, "--prompts and --input-tokens cannot go together"},
        {(double)MAX(prompts->prefix_tokens, prompts->block_tokens) > MOST_TOKENS,
         "--prefix-tokens or --block-tokens is past its limit of 10 million"},
        {MAX(prompts->turns, prompts->prefix_count) > MOST_TURNS,
         "--turns or --prefix-count is past its limit of a million"},
        {prompts->prefix_count > 1 && !prompts->prefix_tokens, "--prefix-count needs --prefix-tokens"},
        {prompts->think_ns && prompts->turns == 1,
         "--think-time is the pause between turns, so it needs --turns"},
        {options->image_size && !prompts->image_count, "--image-size needs --images"},
        {pixels > MOST_PIXELS, "the images of one request are past their limit of 50 million pixels"},
        {prompts->is_unstreamed &&
             (plan->limits.ttft_ns || plan->limits.tpot_ns || plan->limits.gap_ns || settings->is_streaming),
         "--no-stream cannot go with --streaming, or with a limit on ttft, tpot or gap"},
    };
    return check_rules(rules, COUNT_OF(rules), err);
}

static bool check_timing(const struct load_options *options, struct error *err)
{
    const struct prompt_options *prompts = &options->settings.llm.prompts;
    const struct load_plan *plan = &options->settings.plan;
    bool sends_each_once = plan->has_sessions || plan->has_fixed_schedule;
    const struct rule rules[] = {
        {plan->has_sessions && !plan->has_script,
         "the chats of --session-concurrency need --input-data; see --turns"},
        {plan->has_fixed_schedule && !plan->has_script && !prompts->path,
         "the timestamps of --fixed-schedule need --input-data or --prompts"},
        {sends_each_once && (has_level(options) || plan->warm_up_count || plan->ramp_ns ||
                             plan->is_binary_search || (plan->has_sessions && plan->has_fixed_schedule)),
         "--session-concurrency and --fixed-schedule send each step once, so they take no other load, no warm-up and no ramp"},
        {plan->has_fixed_schedule && (prompts->turns > 1 || plan->batch_size > 1),
         "--fixed-schedule sends one request for each line, so it takes no --turns or -b"},
        {plan->schedule_speed < LEAST_SPEED, "--schedule-speed takes a number from 0.000001"},
        {plan->schedule_speed != 1 && !plan->has_fixed_schedule, "--schedule-speed needs --fixed-schedule"},
        {plan->duration_ns && (plan->interval_ms || options->measurement_mode),
         "--duration measures without windows, so it takes no -p or --measurement-mode"},
        {plan->cancel_percent < 0 || plan->cancel_percent > 100,
         "--cancel-percent takes a number from 0 to 100"},
        {plan->cancel_after_ns && plan->cancel_percent == 0, "--cancel-after needs --cancel-percent"},
    };
    return check_rules(rules, COUNT_OF(rules), err);
}

static bool parse_values(struct load_options *options, struct error *err)
{
    struct prompt_options *prompts = &options->settings.llm.prompts;
    struct load_plan *plan = &options->settings.plan;
    return parse_length("--input-tokens", options->input_tokens, DEFAULT_INPUT_TOKENS, &prompts->input,
                        err) &&
           parse_length("--output-tokens", options->output_tokens, DEFAULT_OUTPUT_TOKENS, &prompts->output,
                        err) &&
           parse_image_size(options->image_size, prompts, err) &&
           parse_time("--think-time", options->think_time, true, &prompts->think_ns, err) &&
           parse_time("--duration", options->duration, false, &plan->duration_ns, err) &&
           parse_time("--ramp", options->ramp, true, &plan->ramp_ns, err) &&
           parse_time("--cancel-after", options->cancel_after, true, &plan->cancel_after_ns, err) &&
           (!plan->limits.text || parse_limits(&plan->limits, err));
}

static bool has_llm_flags(const struct load_options *options)
{
    const struct llm_settings *llm = &options->settings.llm;
    const struct load_plan *plan = &options->settings.plan;
    return shapes_prompts(options) || llm->endpoint || llm->key_variable || llm->session_count ||
           llm->has_fixed_schedule || plan->limits.text || options->duration || options->ramp ||
           plan->cancel_percent != 0 || options->cancel_after || plan->schedule_speed != 1;
}

bool llm_options_finish(struct load_options *options, struct error *err)
{
    struct llm_settings *llm = &options->settings.llm;
    struct prompt_options *prompts = &llm->prompts;
    struct load_plan *plan = &options->settings.plan;
    if (!plan->is_llm && has_llm_flags(options))
        return error_set(
            err,
            "--endpoint, --session-concurrency, --fixed-schedule and the options for language models need --service-kind openai");
    if (!plan->is_llm)
        return true;
    if (!parse_values(options, err))
        return false;
    prompts->has_output = options->output_tokens != NULL;
    prompts->batch_size = plan->batch_size;
    prompts->seed = plan->seed;
    plan->turns = prompts->turns;
    plan->think_ns = prompts->think_ns;
    plan->has_script = options->settings.dataset.sources.count > 0;
    plan->has_sessions = llm->session_count > 0;
    plan->has_fixed_schedule = llm->has_fixed_schedule;
    plan->chooses_counts = !plan->has_script && !plan->has_fixed_schedule && !plan->request_count &&
                           !plan->duration_ns && !plan->interval_ms && !options->measurement_mode;
    plan->chooses_levels = plan->chooses_counts && !has_level(options);
    plan->expects_cache_hits = prompts->prefix_tokens || prompts->turns > 1 || plan->has_sessions;
    if (plan->has_sessions)
        plan->start = plan->end = (double)llm->session_count;
    return check_workload(options, err) && check_timing(options, err);
}
