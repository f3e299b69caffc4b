#include "cli/load/load_options.h"

#include "base/units.h"
#include "cli/load/load_llm_options.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

#define LARGEST_LEVEL 1e9
#define LEAST_SHAPE 0.01
#define LARGEST_SETTING INT64_C(1000000000)
#define LARGEST_OUTPUT_BYTES (INT64_C(1) << 40)
enum { MOST_CONNECTIONS = 10000, LARGEST_COUNT = 1 << 20 };
enum { DEFAULT_WINDOW_MS = 5000, DEFAULT_METRICS_MS = 1000, DEFAULT_LLM_METRICS_MS = 250 };

/* The index of `word` among `choices`, which end with NULL. Without a word, `*index` stays. */
static bool choose(const char *flag, const char *word, const char *const *choices, int *index,
                   struct error *err)
{
    if (!word)
        return true;
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(word, choices[i]) == 0) {
            *index = i;
            return true;
        }
    }
    buffer known = {0};
    for (int i = 0; choices[i]; i++) {
        if (i > 0)
            buffer_append_text(&known, choices[i + 1] ? ", " : " or ");
        buffer_append_text(&known, choices[i]);
    }
    error_format(err, "%s %s is not supported; it takes %s", flag, word, buffer_text(&known));
    array_free(&known);
    return false;
}

#define CHOOSE(flag, word, index, ...) \
    choose(flag, word, (const char *const[]){__VA_ARGS__, NULL}, index, err)

/* Reads up to `count` numbers between colons. */
static bool parse_numbers(const char *text, double *const *numbers, size_t count, bool are_whole)
{
    for (size_t i = 0; i < count; i++) {
        char *rest = NULL;
        double number = strtod(text, &rest);
        *numbers[i] = number;
        if (rest == text || !(number >= 0 && number <= LARGEST_LEVEL) ||
            (are_whole && number != floor(number)) || (*rest && *rest != ':'))
            return false;
        if (!*rest)
            return true;
        text = rest + 1;
    }
    return false;
}

static enum load_mode mode_of(const struct load_options *options)
{
    if (options->rate_range)
        return LOAD_RATE;
    if (options->settings.intervals_path || options->settings.plan.has_fixed_schedule)
        return LOAD_INTERVALS;
    return LOAD_CONCURRENCY;
}

static bool parse_levels(const char *flag, const char *range, struct load_plan *plan, struct error *err)
{
    double *const parts[] = {&plan->start, &plan->end, &plan->step};
    bool are_whole = plan->mode != LOAD_RATE;
    if (!parse_numbers(range, parts, COUNT_OF(parts), are_whole) || plan->start <= 0 || plan->step <= 0)
        return error_set(err,
                         "%s takes START[:END[:STEP]] in %snumbers, with START and STEP above 0, not \"%s\"",
                         flag, are_whole ? "whole " : "", range);
    /* An END of 1 is no default for a rate below it, which is to be measured alone. */
    if (!strchr(range, ':'))
        plan->end = fmin(plan->start, 1);
    return true;
}

static bool parse_range(struct load_options *options, struct error *err)
{
    struct load_plan *plan = &options->settings.plan;
    double *const parts[] = {&plan->start, &plan->end};
    bool has_old_range = options->range_start || options->range_end;
    int ranges_given = has_old_range + !!options->concurrency_range + !!options->rate_range +
                       !!options->settings.intervals_path;
    if (ranges_given > 1)
        return error_set(
            err,
            "give only one of --concurrency-range, --request-rate-range, --request-intervals, and -t with -c");
    plan->mode = mode_of(options);
    if ((options->range_start && !parse_numbers(options->range_start, parts, 1, true)) ||
        (options->range_end && !parse_numbers(options->range_end, parts + 1, 1, true)) || plan->start == 0)
        return error_set(err, "-t takes a whole number from 1, and -c from 0");
    if (options->rate_range)
        return parse_levels("--request-rate-range", options->rate_range, plan, err);
    if (options->concurrency_range)
        return parse_levels("--concurrency-range", options->concurrency_range, plan, err);
    return true;
}

static bool parse_distribution(const char *text, double *shape, struct error *err)
{
    int index = 0;
    if (!text || !text_matches("gamma*", text)) {
        bool ok = CHOOSE("--request-distribution", text, &index, "constant", "poisson", "gamma:SHAPE");
        *shape = index;
        return ok;
    }
    const char *rest = text + strlen("gamma");
    if (*rest != ':' || !parse_numbers(rest + 1, &shape, 1, false) || *shape < LEAST_SHAPE)
        return error_set(err, "--request-distribution gamma:SHAPE takes a shape from %g, not \"%s\"",
                         LEAST_SHAPE, text);
    return true;
}

static bool parse_plan(struct load_options *options, struct error *err)
{
    struct load_plan *plan = &options->settings.plan;
    int mode = 0;
    if (!parse_range(options, err) || !parse_distribution(options->distribution, &plan->gap_shape, err) ||
        !CHOOSE("--measurement-mode", options->measurement_mode, &mode, "time_windows", "count_windows"))
        return false;
    if (!plan->interval_ms)
        plan->interval_ms = DEFAULT_WINDOW_MS;
    plan->counts_requests = mode == 1;
    plan->is_async |= options->settings.is_streaming;
    if (plan->is_async && options->settings.forces_sync)
        return error_set(err, "--sync cannot go with --async or --streaming");
    if (plan->percentile != -1 && (plan->percentile < 1 || plan->percentile > 99))
        return error_set(err, "--percentile takes a whole number from 1 to 99, or -1 for the mean");
    if (plan->stability_percent < 0 || options->settings.sequences.variation_percent < 0 ||
        options->settings.sequences.variation_percent > LARGEST_LEVEL)
        return error_set(err,
                         "--stability-percentage and --sequence-length-variation take a percentage from 0");
    bool has_limit = plan->latency_limit_ms || plan->limits.text;
    if (plan->end == 0 && !has_limit)
        return error_set(err, "a range that ends with 0 needs --latency-threshold to stop it");
    if (plan->is_binary_search && (!has_limit || plan->end < plan->start || plan->mode == LOAD_INTERVALS))
        return error_set(
            err, "--binary-search needs --latency-threshold, and a range whose END is not below its START");
    if (plan->mode == LOAD_CONCURRENCY && plan->request_count &&
        (double)plan->request_count < fmax(plan->start, plan->end))
        return error_set(err, "--request-count is below the concurrency, which it could then never reach");
    if (options->timeout && !parse_duration(options->timeout, &options->settings.timeout_ns))
        return error_set(err, "--timeout takes a time such as 30s or 500ms, not \"%s\"", options->timeout);
    return true;
}

/* Returns a flag that was given and needs gRPC, or NULL. */
static const char *grpc_only_flag(const struct load_options *options)
{
    const struct load_settings *settings = &options->settings;
    bool is_compressed = settings->grpc.compression != GRPC_IDENTITY;
    /* A language model streams over HTTP. */
    if (settings->is_streaming && !settings->plan.is_llm)
        return "--streaming";
    if (is_compressed)
        return "--grpc-compression-algorithm";
    if (settings->uses_tls)
        return "--ssl-grpc-use-ssl";
    return options->grpc_connections > 1 ? "--grpc-connections" : NULL;
}

/* A language model takes all of a repeated flag, and this is the one to ask first. Otherwise the last wins.
 */
static const char *main_value(const text_list *values, bool is_llm)
{
    if (values->count == 0)
        return NULL;
    return is_llm ? values->items[0] : *array_last(values);
}

static bool parse_protocol(struct load_options *options, struct error *err)
{
    struct load_settings *settings = &options->settings;
    /* Indexes of the choices. A tensor format's is one less than its enum's value. */
    int kind = 0;
    int is_grpc = 0;
    int compression = GRPC_IDENTITY;
    int input = -1;
    int output = -1;
    int memory = 0;
    static const char *const llm_servers[] = {"vllm", "sglang", "llama*", "ollama", "tgi", "anthropic"};
    if (options->service_kind && text_matches_any(llm_servers, COUNT_OF(llm_servers), options->service_kind))
        return error_set(err, "for %s, as for any language model, give --service-kind openai",
                         options->service_kind);
    if (!CHOOSE("--service-kind", options->service_kind, &kind, "triton", "openai") ||
        !CHOOSE("-i", options->protocol, &is_grpc, "http", "grpc") ||
        !CHOOSE("--grpc-compression-algorithm", options->compression, &compression, "none", "gzip",
                "deflate") ||
        !CHOOSE("--input-tensor-format", options->input_format, &input, "binary", "json") ||
        !CHOOSE("--output-tensor-format", options->output_format, &output, "binary", "json") ||
        !CHOOSE("--shared-memory", options->shared_memory, &memory, "none", "system"))
        return false;
    settings->plan.is_llm = kind == 1;
    if (settings->plan.is_llm && is_grpc)
        return error_set(err, "--service-kind openai needs -i http");
    if (settings->plan.is_llm)
        settings->protocol = &openai;
    else if (is_grpc)
        settings->protocol = &kserve_grpc;
    else
        settings->protocol = &kserve_http;
    settings->model = main_value(&settings->llm.models, settings->plan.is_llm);
    settings->url = main_value(&settings->llm.urls, settings->plan.is_llm);
    if (!settings->url)
        settings->url = is_grpc ? "localhost:8001" : "localhost:8000";
    settings->grpc =
        (struct grpc_options){(enum grpc_compression)compression, (size_t)options->grpc_connections};
    settings->input_format = (enum tensor_format)(input + 1);
    settings->output_format = (enum tensor_format)(output + 1);
    settings->uses_shared_memory = memory == 1;
    settings->logs_traffic = options->verbosity > 1;
    if (settings->plan.is_llm && grpc_only_flag(options))
        return error_set(err, "%s is for gRPC, and --service-kind openai uses HTTP", grpc_only_flag(options));
    if (!is_grpc && grpc_only_flag(options))
        return error_set(err, "%s needs -i grpc", grpc_only_flag(options));
    if (options->grpc_connections > (settings->is_streaming ? 1 : MOST_CONNECTIONS))
        return error_set(err, "--grpc-connections takes %d at most, and 1 with --streaming",
                         MOST_CONNECTIONS);
    if (is_grpc && (settings->input_format == TENSORS_JSON || settings->output_format == TENSORS_JSON))
        return error_set(err, "--input-tensor-format json and --output-tensor-format json need -i http");
    return true;
}

static bool parse_tls(struct load_options *options, struct error *err)
{
    int peer = 1;
    int host = 2;
    int certificate = 0;
    int key = 0;
    if (!CHOOSE("--ssl-https-verify-peer", options->verify_peer, &peer, "0", "1") ||
        !CHOOSE("--ssl-https-verify-host", options->verify_host, &host, "0", "1", "2") ||
        !CHOOSE("--ssl-https-client-certificate-type", options->certificate_type, &certificate, "PEM",
                "DER") ||
        !CHOOSE("--ssl-https-private-key-type", options->key_type, &key, "PEM", "DER"))
        return false;
    options->https.trusts_any_certificate = peer == 0;
    options->https.trusts_any_host_name = host == 0;
    options->https.is_certificate_der = certificate == 1;
    options->https.is_key_der = key == 1;
    options->grpc_tls.wants_http2 = true;

    struct load_settings *settings = &options->settings;
    bool is_grpc = settings->protocol == &kserve_grpc;
    settings->tls = is_grpc ? options->grpc_tls : options->https;
    settings->metrics_tls = options->https;
    bool has_files =
        settings->tls.authorities_file || settings->tls.certificate_file || settings->tls.key_file;
    bool is_https = text_matches("https://*", settings->url);
    for (size_t i = 0; settings->plan.is_llm && i < settings->llm.urls.count; i++)
        is_https &= text_matches("https://*", settings->llm.urls.items[i]);
    /* Otherwise what was meant to be secret would go in the clear. */
    if (has_files && !settings->uses_tls && !is_https)
        return error_set(err, "certificates were given, but the connection would not use TLS; %s",
                         is_grpc ? "add --ssl-grpc-use-ssl" : "start -u with https://");
    return true;
}

static bool parse_ids(const char *text, struct sequence_options *sequences, struct error *err)
{
    char *rest = NULL;
    errno = 0;
    sequences->first_id = strtoull(text, &rest, 10);
    sequences->first_id = MAX(sequences->first_id, 1); /* 0 means no sequence */
    sequences->end_id = sequences->first_id + MIN(UINT32_MAX, UINT64_MAX - sequences->first_id);
    if (*rest == ':' && is_digit(rest[1]))
        sequences->end_id = strtoull(rest + 1, &rest, 10);
    if (!is_digit(*text) || *rest || errno || sequences->end_id <= sequences->first_id)
        return error_set(err, "--sequence-id-range takes START[:END] with END above START, not \"%s\"", text);
    return true;
}

static bool check_sizes(const struct load_settings *settings, struct error *err)
{
    int64_t concurrency = 0;
    if (settings->plan.mode == LOAD_CONCURRENCY)
        concurrency = (int64_t)fmax(settings->plan.start, settings->plan.end);
    const struct {
        const char *flag;
        int64_t value, most;
    } sizes[] = {
        {"-b", settings->plan.batch_size, LARGEST_COUNT},
        {"--measurement-interval", settings->plan.interval_ms, LARGEST_SETTING},
        {"--metrics-interval", settings->metrics_interval_ms, LARGEST_SETTING},
        {"--string-length", settings->dataset.string_length, LARGEST_SETTING},
        {"--sequence-length", settings->sequences.length, LARGEST_SETTING},
        {"--num-of-sequences", settings->sequences.slot_count, LARGEST_COUNT},
        {"--output-shared-memory-size", settings->output_memory_bytes, LARGEST_OUTPUT_BYTES},
        {"the concurrency", concurrency, LARGEST_COUNT},
    };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (sizes[i].value > sizes[i].most)
            return error_set(err, "%s is past its limit of %lld", sizes[i].flag, (long long)sizes[i].most);
    }
    return true;
}

bool load_options_finish(struct load_options *options, const struct command_line *line, struct error *err)
{
    struct load_settings *settings = &options->settings;
    if (line->operands.count)
        return error_set(
            err,
            "load takes only options: the server goes in -u, and the model in -m; see laptime load --help");
    if (!parse_protocol(options, err))
        return false;
    /* A language model's server can be asked for the name. */
    if ((!settings->model && !settings->plan.is_llm) || text_list_has(&settings->llm.models, ""))
        return error_set(
            err,
            "-m must name the model, or for a language model add --service-kind openai; see laptime load --help");
    if (!settings->collects_metrics && (settings->metrics_url || settings->metrics_interval_ms))
        return error_set(err, "--metrics-url and --metrics-interval need --collect-metrics");
    if (!settings->metrics_interval_ms)
        settings->metrics_interval_ms = settings->plan.is_llm ? DEFAULT_LLM_METRICS_MS : DEFAULT_METRICS_MS;
    if (options->sends_zeros)
        array_push(&settings->dataset.sources, "zero");
    if (options->data_directory)
        array_push(&settings->dataset.sources, options->data_directory);
    if (!llm_options_finish(options, err) || !parse_plan(options, err) || !parse_tls(options, err) ||
        !check_sizes(settings, err))
        return false;
    return !options->id_range || parse_ids(options->id_range, &settings->sequences, err);
}
