/* Every flag of `laptime load`, with its default and its help. */
#include "cli/bundle.h"
#include "cli/load/load_llm_options.h"
#include "cli/load/load_options.h"

#define FIELD(name) offsetof(struct load_options, name)
#define SETTING(name) FIELD(settings.name)

static const struct option_row server_rows[] = {
    {"model", 'm', OPTION_REPEATED, SETTING(llm.models), "NAME", "the model; openai takes several in turn"},
    {NULL, 'x', OPTION_TEXT, SETTING(version), "VERSION", "the model's version (the server's choice)"},
    {"url", 'u', OPTION_REPEATED, SETTING(llm.urls), "URL",
     "the server (localhost:8000, 8001 for gRPC); openai takes several in turn"},
    {NULL, 'i', OPTION_TEXT, FIELD(protocol), "http|grpc", "the protocol (http)"},
    {NULL, 'H', OPTION_REPEATED, SETTING(headers), "NAME:VALUE", "a header for every request; repeatable"},
    {"service-kind", 0, OPTION_TEXT, FIELD(service_kind), "triton|openai",
     "KServe v2 (the default), or a language model: vLLM, SGLang, llama.cpp, ..."},
    {"endpoint", 0, OPTION_TEXT, SETTING(llm.endpoint), "PATH",
     "openai: a path, chat (the default), completions, responses, messages, embeddings or rerank"},
    {"streaming", 0, OPTION_FLAG, SETTING(is_streaming), NULL, "send all requests on one gRPC stream"},
    {"grpc-compression-algorithm", 0, OPTION_TEXT, FIELD(compression), "NAME",
     "none (the default), gzip or deflate"},
    {"request-parameter", 0, OPTION_REPEATED, SETTING(parameters), "NAME:VALUE:TYPE",
     "TYPE is bool, int or string; repeatable"},
    {0},
};

static const struct option_row load_rows[] = {
    {"concurrency-range", 0, OPTION_TEXT, FIELD(concurrency_range), "START[:END[:STEP]]",
     "requests in flight (1; openai sweeps); END 0 goes on until -l"},
    {"request-rate-range", 0, OPTION_TEXT, FIELD(rate_range), "START[:END[:STEP]]",
     "requests per second, whatever the server does"},
    {"request-distribution", 0, OPTION_TEXT, FIELD(distribution), "NAME",
     "gaps at a rate: constant (the default), poisson or gamma:SHAPE"},
    {"request-intervals", 0, OPTION_TEXT, SETTING(intervals_path), "FILE",
     "the gaps in microseconds, one a line"},
    {"fixed-schedule", 0, OPTION_FLAG, SETTING(llm.has_fixed_schedule), NULL,
     "openai: send each request of --prompts or --input-data at its timestamp"},
    {"session-concurrency", 0, OPTION_COUNT, SETTING(llm.session_count), "N",
     "openai: hold N of its chats at once"},
    {"binary-search", 0, OPTION_FLAG, SETTING(plan.is_binary_search), NULL,
     "find the highest level under -l or --goodput, to within STEP"},
    {"latency-threshold", 'l', OPTION_WHOLE, SETTING(plan.latency_limit_ms), "MS",
     "end the sweep at this latency"},
    {NULL, 'b', OPTION_COUNT, SETTING(plan.batch_size), "N", "the batch size (1)"},
    {"async", 'a', OPTION_FLAG, SETTING(plan.is_async), NULL,
     "accept a level whose throughput alone is stable"},
    {"sync", 0, OPTION_FLAG, SETTING(forces_sync), NULL,
     "require stable latency too, even of a sequence model"},
    {"enable-mpi", 0, OPTION_FLAG, FIELD(uses_mpi), NULL,
     "under mpiexec, start together and keep the load on until all are stable"},
    {"max-threads", 0, OPTION_COUNT, FIELD(unused_count), "N", "an upper bound on threads; laptime uses one"},
    {0},
};

static const struct option_row measurement_rows[] = {
    {"measurement-mode", 0, OPTION_TEXT, FIELD(measurement_mode), "NAME",
     "time_windows (the default) or count_windows"},
    {"measurement-interval", 'p', OPTION_COUNT, SETTING(plan.interval_ms), "MS",
     "a time window lasts 1.2 times this (5000)"},
    {"measurement-request-count", 0, OPTION_COUNT, SETTING(plan.window_requests), "N",
     "the fewest requests in a count window (50)"},
    {"stability-percentage", 's', OPTION_NUMBER, SETTING(plan.stability_percent), "X",
     "how far three windows may differ (10)"},
    {"max-trials", 'r', OPTION_COUNT, SETTING(plan.max_windows), "N", "the most windows for a level (10)"},
    {"percentile", 0, OPTION_INTEGER, SETTING(plan.percentile), "N",
     "judge latency by this percentile, not by the mean"},
    {"request-count", 0, OPTION_WHOLE, SETTING(plan.request_count), "N",
     "measure exactly N requests, with no windows"},
    {"warmup-request-count", 0, OPTION_WHOLE, SETTING(plan.warm_up_count), "N",
     "send N requests first, and do not count them"},
    {0},
};

static const struct option_row input_rows[] = {
    {"input-data", 0, OPTION_REPEATED, SETTING(dataset.sources), "SOURCE",
     "random (the default), zero, a folder or JSON files"},
    {"shape", 0, OPTION_REPEATED, SETTING(model_options.shapes), "NAME:D1,D2",
     "of an input with a free dimension, without the batch"},
    {"string-length", 0, OPTION_WHOLE, SETTING(dataset.string_length), "N", "of generated strings (128)"},
    {"string-data", 0, OPTION_TEXT, SETTING(dataset.string_data), "TEXT",
     "the value of every generated string"},
    {"input-tensor-format", 0, OPTION_TEXT, FIELD(input_format), "NAME",
     "binary or json (binary, if the server takes it)"},
    {"output-tensor-format", 0, OPTION_TEXT, FIELD(output_format), "NAME", "the same for outputs"},
    {"shared-memory", 0, OPTION_TEXT, FIELD(shared_memory), "NAME", "none (the default) or system"},
    {"output-shared-memory-size", 0, OPTION_COUNT, SETTING(output_memory_bytes), "BYTES",
     "for an output of unknown size (102400)"},
    {0},
};

static const struct option_row sequence_rows[] = {
    {"sequence-length", 0, OPTION_WHOLE, SETTING(sequences.length), "N",
     "requests in a sequence (20, or the data's)"},
    {"sequence-length-variation", 0, OPTION_NUMBER, SETTING(sequences.variation_percent), "PERCENT",
     "how far a length may differ from it (20)"},
    {"num-of-sequences", 0, OPTION_COUNT, SETTING(sequences.slot_count), "N",
     "live sequences at a request rate (4)"},
    {"serial-sequences", 0, OPTION_FLAG, SETTING(sequences.is_serial), NULL,
     "one request in flight for each of them"},
    {"sequence-id-range", 0, OPTION_TEXT, FIELD(id_range), "START[:END]", "the ids to use, without END"},
    {0},
};

static const struct option_row result_rows[] = {
    {NULL, 'f', OPTION_TEXT, FIELD(csv_path), "FILE", "write perf_analyzer's CSV"},
    {"verbose-csv", 0, OPTION_FLAG, FIELD(has_verbose_csv), NULL, "with more columns"},
    {NULL, 'v', OPTION_TALLY, FIELD(verbosity), NULL, "print each window; twice, each request too"},
    {"profile-export-file", 0, OPTION_TEXT, SETTING(export_path), "FILE",
     "write every request and response as JSON"},
    {"collect-metrics", 0, OPTION_FLAG, SETTING(collects_metrics), NULL,
     "read the GPUs' gauges, or a language model's queue and cache"},
    {"metrics-url", 0, OPTION_TEXT, SETTING(metrics_url), "URL",
     "from here (HOST:8002/metrics; for openai, -u's /metrics)"},
    {"metrics-interval", 0, OPTION_COUNT, SETTING(metrics_interval_ms), "MS",
     "this often (1000; for openai 250)"},
    {"bls-composing-models", 0, OPTION_LIST, SETTING(model_options.composing_models), "A,B:2",
     "report these models as steps of the model"},
    {"version", 0, OPTION_FLAG, FIELD(wants_version), NULL, "print the version"},
    {0},
};

static const struct option_row tls_rows[] = {
    {"ssl-https-verify-peer", 0, OPTION_TEXT, FIELD(verify_peer), "0|1",
     "verify the server's certificate (1)"},
    {"ssl-https-verify-host", 0, OPTION_TEXT, FIELD(verify_host), "0|1|2", "verify its host name (2)"},
    {"ssl-https-ca-certificates-file", 0, OPTION_TEXT, FIELD(https.authorities_file), "FILE",
     "trust these authorities, not the system's"},
    {"ssl-https-client-certificate-file", 0, OPTION_TEXT, FIELD(https.certificate_file), "FILE",
     "the client's certificate"},
    {"ssl-https-client-certificate-type", 0, OPTION_TEXT, FIELD(certificate_type), "PEM|DER",
     "its format (PEM)"},
    {"ssl-https-private-key-file", 0, OPTION_TEXT, FIELD(https.key_file), "FILE", "the client's key"},
    {"ssl-https-private-key-type", 0, OPTION_TEXT, FIELD(key_type), "PEM|DER", "its format (PEM)"},
    {"ssl-grpc-use-ssl", 0, OPTION_FLAG, SETTING(uses_tls), NULL,
     "use TLS for gRPC; HTTP uses it for https://"},
    {"ssl-grpc-root-certifications-file", 0, OPTION_TEXT, FIELD(grpc_tls.authorities_file), "FILE",
     "trust these authorities, not the system's"},
    {"ssl-grpc-certificate-chain-file", 0, OPTION_TEXT, FIELD(grpc_tls.certificate_file), "FILE",
     "the client's certificate"},
    {"ssl-grpc-private-key-file", 0, OPTION_TEXT, FIELD(grpc_tls.key_file), "FILE", "the client's key"},
    {0},
};

static const struct option_row old_rows[] = {
    {NULL, 't', OPTION_TEXT, FIELD(range_start), "N", "the START of --concurrency-range"},
    {NULL, 'c', OPTION_TEXT, FIELD(range_end), "N", "its END"},
    {NULL, 'd', OPTION_FLAG, FIELD(unused_flag), NULL, "has no effect, as in perf_analyzer"},
    {NULL, 'z', OPTION_FLAG, FIELD(sends_zeros), NULL, "--input-data zero"},
    {"data-directory", 0, OPTION_TEXT, FIELD(data_directory), "FOLDER", "--input-data FOLDER"},
    {0},
};

#define REFUSED(name, reason)                    \
    {                                            \
        name, 0, OPTION_REFUSED, 0, NULL, reason \
    }
#define OTHER_SERVICE "it serves a --service-kind that laptime does not measure"
#define TRACING "laptime does not change the server's trace settings"
#define PERIODIC "laptime has no periodic mode; use --concurrency-range"

static const struct option_row refused_rows[] = {
    REFUSED("periodic-concurrency-range", PERIODIC),
    REFUSED("request-period", PERIODIC),
    REFUSED("trace-level", TRACING),
    REFUSED("trace-rate", TRACING),
    REFUSED("trace-count", TRACING),
    REFUSED("log-frequency", TRACING),
    REFUSED("model-signature-name", OTHER_SERVICE),
    REFUSED("triton-server-directory", OTHER_SERVICE),
    REFUSED("model-repository", OTHER_SERVICE),
    REFUSED("grpc-method", OTHER_SERVICE),
    {0},
};

static const struct option_row own_rows[] = {
    {"timeout", 0, OPTION_TEXT, FIELD(timeout), "TIME",
     "for a request, such as 30s (15 s, more for a slow model)"},
    {"max-in-flight", 0, OPTION_COUNT, SETTING(max_in_flight), "N",
     "at a request rate (8192); later requests wait"},
    {"tensor", 0, OPTION_REPEATED, SETTING(model_options.tensors), "NAME:TYPE:D1,D2",
     "an input that the server does not describe"},
    {"grpc-connections", 0, OPTION_COUNT, FIELD(grpc_connections), "N",
     "spread calls over at least N connections (1)"},
    {0},
};

const struct option_group load_option_groups[] = {
    {"Server", server_rows},
    {"Load", load_rows},
    {"Language models", llm_option_rows, .needs_whole_names = true},
    {"Their workloads", workload_option_rows, .needs_whole_names = true},
    {"Measurement", measurement_rows},
    {"Inputs", input_rows},
    {"Sequences", sequence_rows},
    {"Beyond perf_analyzer", own_rows, .needs_whole_names = true},
    {"Output", output_option_rows, FIELD(output), .needs_whole_names = true},
    {"Other results", result_rows},
    {"TLS", tls_rows},
    {"Old spellings", old_rows},
    {"Refused", refused_rows},
    {"For programs", bundle_option_rows, FIELD(bundle_folder), .needs_whole_names = true},
    {0},
};

struct load_options load_options_defaults(void)
{
    return (struct load_options){
        .settings =
            {
                .plan = {.start = 1,
                         .end = 1,
                         .step = 1,
                         .batch_size = 1,
                         .percentile = -1,
                         .window_requests = 50,
                         .stability_percent = 10,
                         .max_windows = 10,
                         .schedule_speed = 1,
                         .limits.percent = 90},
                .llm.prompts = {.prefix_count = 1, .block_tokens = 512, .turns = 1},
                .dataset.string_length = 128,
                .sequences =
                    {.variation_percent = 20, .slot_count = 4, .first_id = 1, .end_id = UINT64_C(1) << 32},
                .output_memory_bytes = 102400,
            },
        .grpc_connections = 1,
    };
}

void load_options_write_help(FILE *out)
{
    fputs(
        "Usage: laptime load -m MODEL [OPTION]...\n"
        "       laptime load --service-kind openai -u HOST:PORT [OPTION]...\n"
        "Measure an inference server at each level of load. It takes perf_analyzer's command line, and so\n"
        "does laptime itself when it is called through a link named perf_analyzer.\n\n"
        "Examples:\n"
        "  laptime load --service-kind openai -u localhost:8000\n"
        "  laptime load --service-kind openai -u localhost:8000 --goodput ttft:200ms,tpot:30ms\n"
        "  laptime load -m resnet --concurrency-range 1:16:2 -f report.csv\n"
        "  laptime load -m resnet -i grpc --request-rate-range 100:500:100 --format table\n"
        "  laptime load -m resnet -o new.json && laptime compare old.json new.json\n\n"
        "Text output is perf_analyzer's. --format table, markdown, html, csv or json prints the table of\n"
        "levels in its place, and -o writes that table as well. For a language model the table is the\n"
        "default, unless --input-data is given.\n"
        "Exit status: 0 done, 2 the first level was unstable, 3 a window had no reply, 99 any other failure.\n",
        out);
    static const char *const most_used[] = {"url",
                                            "model",
                                            "service-kind",
                                            "i",
                                            "concurrency-range",
                                            "request-rate-range",
                                            "goodput",
                                            "input-tokens",
                                            "output-tokens",
                                            "prompts",
                                            "output",
                                            NULL};
    options_write_help(load_option_groups, most_used, out);
    fputs("\nViews: levels; for a language model also requests\n", out);
}
