#include "load/session.h"

#include "base/interrupt.h"
#include "base/units.h"
#include "load/llm/address.h"
#include "load/sweep.h"
#include "net/http1.h"
#include "net/proxy.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

/* A first token, or a reply that is not streamed, may take twice this. */
#define LLM_PACE_NS (60 * NS_PER_SECOND)
enum { SPARE_FILES = 64, DEFAULT_IN_FLIGHT = 8192, TRITON_METRICS_PORT = 8002 };

static bool add_parameter(struct client *client, struct arena *arena, const char *text, struct error *err)
{
    char *name = arena_strdup(arena, text);
    char *value = strchr(name, ':');
    char *type = strrchr(name, ':');
    char *rest = NULL;
    if (value == type || value == name)
        return error_set(err, "--request-parameter takes NAME:VALUE:TYPE");
    *value++ = '\0';
    *type++ = '\0';
    errno = 0;
    struct request_parameter parameter = {name, PARAMETER_TEXT, strtoll(value, &rest, 10), value};
    bool is_integer = rest != value && !*rest && !errno;
    if (text_is(type, "bool") && (text_matches("true", value) || text_matches("false", value)))
        parameter = (struct request_parameter){name, PARAMETER_BOOL, text_matches("true", value)};
    else if (text_is(type, "int") && is_integer)
        parameter.type = PARAMETER_INTEGER;
    else if (!text_is(type, "string"))
        return error_set(
            err, "--request-parameter %s: the type is bool, int or string, and the value must be one", name);
    if (secrets_is_credential_name(name))
        secrets_add(&client->endpoint.secrets, value);
    array_push(&client->parameters, parameter);
    return true;
}

/* All about one server that is known without the network. */
static bool describe_endpoint(struct session *session, const struct load_settings *settings, const char *url,
                              struct endpoint *endpoint, struct error *err)
{
    struct arena *arena = &session->report.arena;
    if (!endpoint_parse(endpoint, arena, url, err))
        return error_wrap(err, "-u");
    array_for_each (header, &settings->headers) {
        if (!endpoint_add_header(endpoint, arena, *header, err))
            return false;
    }
    if (settings->plan.is_llm &&
        !llm_add_server(&session->llm, endpoint, settings->llm.endpoint, settings->llm.key_variable, err))
        return false;
    bool is_secure = settings->uses_tls || endpoint->is_https;
    return !is_secure || tls_set_up(endpoint, &settings->tls, err);
}

/* A language model may have more servers than the client's own. */
static bool connect_other_servers(struct session *session, const struct load_settings *settings,
                                  struct error *err)
{
    struct client *client = &session->client;
    client->state = &session->llm;
    session->llm.servers.items[0].transport = client->transport;
    for (size_t i = 1; i < settings->llm.urls.count; i++) {
        struct endpoint *endpoint = arena_new(&session->report.arena, struct endpoint, 1);
        if (!describe_endpoint(session, settings, settings->llm.urls.items[i], endpoint, err) ||
            !endpoint_resolve(endpoint, err)) {
            endpoint_free(endpoint);
            return false;
        }
        array_last(&session->llm.servers)->transport = http1_open(&session->loop, endpoint);
        for (uint32_t id = 0; id < pool_count(&endpoint->secrets.values); id++)
            secrets_add(&client->endpoint.secrets, pool_text(&endpoint->secrets.values, id));
    }
    return true;
}

static bool connect_client(struct session *session, const struct load_settings *settings, struct error *err)
{
    struct client *client = &session->client;
    *client = (struct client){.protocol = settings->protocol,
                              .loop = &session->loop,
                              .grpc = settings->grpc,
                              .model = settings->model,
                              .version = settings->version ? settings->version : "",
                              .log = settings->logs_traffic ? stderr : NULL,
                              .timeout_ns = settings->timeout_ns,
                              .is_streaming = settings->is_streaming};
    if (!describe_endpoint(session, settings, settings->url, &client->endpoint, err))
        return false;
    array_for_each (parameter, &settings->parameters) {
        if (!add_parameter(client, &session->report.arena, *parameter, err))
            return false;
    }
    return loop_open(&session->loop, err) && client_open(client, err) &&
           (!settings->plan.is_llm || connect_other_servers(session, settings, err));
}

/* Returns the limit that then holds. */
static rlim_t raise_open_file_limit(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur;
}

static bool limit_in_flight(struct session *session, const struct load_settings *settings, struct error *err)
{
    const struct load_plan *plan = &session->report.plan;
    struct generator *generator = &session->generator;
    rlim_t open_files = raise_open_file_limit();
    /* Over HTTP each request in flight takes a file. */
    size_t most = SIZE_MAX;
    if (settings->protocol != &kserve_grpc)
        most = MAX(open_files, SPARE_FILES + 1) - SPARE_FILES;
    generator->max_in_flight = (size_t)settings->max_in_flight;
    if (!generator->max_in_flight)
        generator->max_in_flight = MIN(most, DEFAULT_IN_FLIGHT);
    double wanted = (double)generator->max_in_flight;
    if (plan->mode == LOAD_CONCURRENCY)
        wanted = MAX(plan->start, plan->end);
    if (wanted > (double)most)
        return error_set(
            err, "%.0f requests in flight need more open files than the limit of %llu; raise ulimit -n",
            wanted, (unsigned long long)open_files);
    return true;
}

static bool plan_load(struct session *session, const struct load_settings *settings, struct error *err)
{
    struct load_plan *plan = &session->report.plan;
    struct schedule *schedule = &session->generator.schedule;
    *plan = settings->plan;
    schedule->shape = plan->gap_shape;
    schedule->first_seed = (uint64_t)plan->seed + 1;
    session->llm.report = &session->report;
    if (plan->has_script &&
        !llm_read_script(&session->llm, &settings->dataset.sources, &settings->llm, schedule, err))
        return false;
    if (settings->intervals_path && !schedule_read(schedule, settings->intervals_path, &plan->start, err))
        return false;
    if (plan->mode == LOAD_INTERVALS)
        plan->end = plan->start;
    return limit_in_flight(session, settings, err);
}

static bool set_up_sequences(struct session *session, const struct load_settings *settings, struct error *err)
{
    struct load_plan *plan = &session->report.plan;
    const struct sequence_options *options = &settings->sequences;
    uint64_t id_count = options->end_id - options->first_id;
    double live = (double)options->slot_count;
    if (plan->mode == LOAD_CONCURRENCY)
        live = MAX(plan->start, plan->end);
    bool is_unbounded = plan->mode == LOAD_CONCURRENCY && plan->end == 0;
    if ((double)id_count < live || (is_unbounded && id_count < UINT32_MAX - 1))
        return error_set(
            err, "--sequence-id-range has %" PRIu64 " ids, fewer than the sequences that can be live at once",
            id_count);
    session->sequences = (struct sequences){*options, &session->dataset, settings->is_streaming};
    session->generator.sequences = &session->sequences;
    plan->is_async = plan->is_async || !settings->forces_sync;
    return true;
}

static bool describe_model(struct session *session, const struct load_settings *settings, struct error *err)
{
    struct load_report *report = &session->report;
    struct model *model = &session->model;
    if (!model_describe(model, &session->client, &settings->model_options, report, err))
        return false;
    report->model = settings->model;
    report->protocol = settings->protocol->name;
    report->is_decoupled = session->client.is_decoupled = model->is_decoupled;
    report->has_sequences = model->has_sequences;
    array_for_each (node, &model->tree)
        report->has_cache |= node->has_cache;
    if (model->is_decoupled && !settings->is_streaming)
        return error_set(err, "%s is a decoupled model, which needs -i grpc --streaming", settings->model);
    return !model->has_sequences || set_up_sequences(session, settings, err);
}

static bool prepare_requests(struct session *session, const struct load_settings *settings, struct error *err)
{
    struct client *client = &session->client;
    if (!dataset_load(&session->dataset, &session->model, &settings->dataset, err) ||
        !requests_build(&session->requests, &session->dataset, &session->model, client,
                        (size_t)settings->plan.batch_size, (size_t)settings->output_memory_bytes, err))
        return false;
    if (settings->uses_shared_memory && session->dataset.has_expectations)
        return error_set(
            err, "outputs cannot be validated in shared memory, where requests overwrite each other's");
    client->sends_json = settings->input_format == TENSORS_JSON;
    client->receives_json =
        settings->output_format == TENSORS_JSON ||
        (client->sends_json && !settings->output_format && !session->model.has_binary_tensors);
    if (settings->uses_shared_memory &&
        !shared_memory_set_up(&session->shared_memory, client, &session->requests, err))
        return false;
    return requests_encode(&session->requests, client, err);
}

/* Some servers take binary tensors without saying so, and one request shows whether this one does. */
static bool choose_tensor_format(struct session *session, const struct load_settings *settings,
                                 struct error *err)
{
    struct generator *generator = &session->generator;
    struct client *client = &session->client;
    if (settings->protocol != &kserve_http || session->model.has_binary_tensors || settings->input_format ||
        settings->uses_shared_memory)
        return true;
    generator_start(generator, (struct phase){LOAD_CONCURRENCY, 1, 1});
    while (!generator_is_idle(generator) && !interrupt_signal())
        generator_step(generator, INT64_MAX);
    generator_stop(generator);
    struct load_level probe = {0};
    health_take_counts(&generator->health, &probe);
    if (generator->health.stop_reason)
        return error_set(err, "the first request failed: %s", generator->health.stop_reason);

    if (probe.errors == 0) {
        session->report.format_note = "the server takes binary tensors, though it does not say so";
        return true;
    }
    session->report.format_note = "the server did not take binary tensors, so they are sent as JSON";
    client->sends_json = true;
    if (settings->output_format == TENSORS_AS_SERVER_TAKES)
        client->receives_json = true;
    return requests_encode(&session->requests, client, err);
}

static const char *metrics_url(struct arena *arena, const struct load_settings *settings,
                               const struct endpoint *server)
{
    if (settings->metrics_url)
        return settings->metrics_url;
    if (settings->plan.is_llm)
        return arena_printf(arena, "%s://%s/metrics", server->is_https ? "https" : "http", server->authority);
    if (strchr(server->host, ':'))
        return arena_printf(arena, "[%s]:%d/metrics", server->host, TRITON_METRICS_PORT);
    return arena_printf(arena, "%s:%d/metrics", server->host, TRITON_METRICS_PORT);
}

static bool open_metrics(struct session *session, const struct load_settings *settings, struct error *err)
{
    struct server_metrics *metrics = &session->server_metrics;
    struct arena *arena = &session->report.arena;
    const struct endpoint *server = &session->client.endpoint;
    bool is_on_server = settings->plan.is_llm && !settings->metrics_url;
    const char *url = metrics_url(arena, settings, server);
    if (is_on_server && session->llm.servers.count > 1)
        load_report_warn(&session->report, "the metrics are those of the first server only");
    metrics->interval_ns = settings->metrics_interval_ms * NS_PER_MS;
    session->report.has_gpu_metrics = true;
    if (!endpoint_parse(&metrics->endpoint, arena, url, err))
        return error_wrap(err, "--metrics-url");
    if (metrics->endpoint.query)
        secrets_add_query(&session->client.endpoint.secrets, metrics->endpoint.query);
    /* The headers may hold secrets, so they go only to the server itself. */
    for (size_t i = 0; is_on_server && i < server->headers.count; i++)
        array_push(&metrics->endpoint.headers, server->headers.items[i]);
    if (settings->plan.is_llm && !proxy_from_environment(&metrics->endpoint, arena, err))
        return false;
    if (metrics->endpoint.is_https && !tls_set_up(&metrics->endpoint, &settings->metrics_tls, err))
        return false;
    return server_metrics_open(metrics, &session->client, &session->report, err);
}

/* Each request has a body of its own, so the one payload is empty. */
static bool prepare_llm(struct session *session, const struct load_settings *settings, struct error *err)
{
    session->requests.payloads = arena_new(&session->requests.arena, struct payload, 1);
    session->requests.count = 1;
    session->report.protocol = settings->protocol->name;
    session->export.endpoint = session->report.endpoint;
    if (!settings->plan.has_script &&
        !llm_open_prompts(&session->llm, &session->client, &settings->llm, &session->generator.schedule, err))
        return false;
    return llm_probe_server(&session->llm, &session->client,
                            settings->timeout_ns ? settings->timeout_ns : 2 * LLM_PACE_NS, err);
}

static bool prepare_model(struct session *session, const struct load_settings *settings, struct error *err)
{
    if (settings->plan.is_llm)
        return prepare_llm(session, settings, err);
    return describe_model(session, settings, err) && prepare_requests(session, settings, err);
}

static void open_generator(struct session *session, const struct load_settings *settings)
{
    struct generator *generator = &session->generator;
    int64_t interval_ns = settings->plan.interval_ms * NS_PER_MS;
    if (settings->plan.is_llm)
        interval_ns = MAX(interval_ns, LLM_PACE_NS);
    generator->client = &session->client;
    generator->requests = &session->requests;
    if (settings->export_path)
        generator->export = &session->export;
    session->export.secrets = &session->client.endpoint.secrets;
    generator->health = (struct health){&session->report.arena, settings->timeout_ns, interval_ns};
    generator->report = &session->report;
    generator_open(generator, session->dataset.has_expectations);
}

bool session_open(struct session *session, const struct load_settings *settings, struct error *err)
{
    if (settings->export_path && !export_open(&session->export, settings->export_path, err))
        return false;
    if (!plan_load(session, settings, err) || !connect_client(session, settings, err) ||
        !prepare_model(session, settings, err))
        return false;
    if (settings->collects_metrics && !open_metrics(session, settings, err))
        return false;
    open_generator(session, settings);
    return choose_tensor_format(session, settings, err);
}

bool session_run(struct session *session, struct observer observer, const struct mpi_plugin *mpi,
                 struct error *err)
{
    struct meter meter = {&session->report,
                          &session->generator,
                          &session->model,
                          session->report.has_gpu_metrics ? &session->server_metrics : NULL,
                          observer,
                          progress_start(stderr),
                          mpi};
    sweep_run(&meter);
    llm_finish(&session->llm);
    session->export.unfinished_level = load_report_unfinished_level(&session->report);
    return export_close(&session->export, err);
}

void session_close(struct session *session)
{
    struct error ignored;
    export_close(&session->export, &ignored);
    shared_memory_release(&session->shared_memory, &session->client);
    server_metrics_close(&session->server_metrics);
    client_close(&session->client);
    loop_close(&session->loop);
    generator_free(&session->generator);
    llm_free(&session->llm);
    array_free(&session->sequences.slots);
    arena_free(&session->requests.arena);
    dataset_free(&session->dataset);
    model_free(&session->model);
    load_report_free(&session->report);
}
