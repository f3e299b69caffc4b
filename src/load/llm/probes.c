#include "load/llm/probes.h"
#include "net/http1_request.h"

#include <math.h>

#define LEAST_TOKENS_PER_WORD 0.1
/* A file's prompts are fitted up to this length, which any context holds. */
#define MOST_FITTED_TOKENS 512.0
enum { SHORT_PROBE_WORDS = 4, LONG_PROBE_WORDS = 36 };

/* The state of probing. `exchange` tells how the latest probe ended. */
struct prober {
    struct llm *llm;
    struct client *client;
    struct probe probe;
    struct exchange exchange;
    buffer body;
};

static bool explain(struct client *client, const struct call *call, const char *what, struct error *err)
{
    struct arena arena = {0};
    error_format(err, "%s: %s: %s%s", what, call_fault_name(&arena, call->fault, call->status),
                 client_explain(client, &arena, call),
                 call->status == HTTP_UNAUTHORIZED ? " (the key comes from OPENAI_API_KEY)" : "");
    arena_free(&arena);
    return false;
}

static bool find_model(struct llm *llm, struct client *client, struct error *err)
{
    struct arena *arena = &llm->report->arena;
    struct call call = {0};
    buffer head = {0};
    const char *path = arena_printf(arena, "%.*s/models",
                                    (int)(strlen(llm->servers.items[0].path) - strlen(apis[llm->api].path)),
                                    llm->servers.items[0].path);
    http1_write_head(&head, &client->endpoint, path, NULL);
    call.head = buffer_slice(&head);
    client_call(client, client->side_transport, &call);
    json_object *answer = NULL;
    if (!call.fault)
        answer = json_tree_parse(buffer_slice(&call.body), err);
    json_object *models = json_tree_get(answer, "data");
    const char *first = json_tree_text(json_tree_at(models, 0), "id");
    size_t count = json_tree_length(models);
    if (first)
        client->model = arena_strdup(arena, first);
    if (call.fault && call.status && call.status != HTTP_UNAUTHORIZED)
        explain(client, &call, "the server lists no models, so give -m", err);
    else if (call.fault)
        explain(client, &call, "cannot ask for the models", err);
    else if (!first)
        error_format(err, "the server lists no models, so give -m");
    else if (count > 1)
        load_report_warn(llm->report, "the server has %zu models, and %s is the first; -m chooses", count,
                         first);
    json_object_put(answer);
    call_free(&call);
    array_free(&head);
    return client->model != NULL;
}

/* Each of these three returns the prompt's tokens, or NO_VALUE. */
static int64_t send_body(struct prober *prober)
{
    prober->probe.body = buffer_slice(&prober->body);
    return openai_probe(prober->client, &prober->exchange, &prober->probe);
}

static int64_t send_words(struct prober *prober, const char *model, int64_t word_count)
{
    prompts_write_probe(&prober->llm->prompts, model, word_count, &prober->body);
    return send_body(prober);
}

/* From what gives the best measurement down to what any server takes. */
static int64_t choose_dialect(struct prober *prober)
{
    static const unsigned usual[] = {DIALECT_IGNORES_EOS | DIALECT_STREAM_OPTIONS, DIALECT_STREAM_OPTIONS,
                                     DIALECT_NEW_LIMIT | DIALECT_STREAM_OPTIONS, 0};
    static const unsigned typed[] = {DIALECT_IGNORES_EOS, 0};
    struct llm *llm = prober->llm;
    const struct call *call = &prober->exchange.call;
    const unsigned *dialect = llm->api == API_RESPONSES || llm->api == API_MESSAGES ? typed : usual;
    for (;; dialect++) {
        llm->prompts.form = body_form_of(&llm->report->arena, &llm->prompts.state, *dialect);
        int64_t tokens = send_words(prober, prober->client->model, SHORT_PROBE_WORDS);
        if (*dialect == 0 || (call->status != HTTP_BAD_REQUEST && call->status != HTTP_UNPROCESSABLE))
            return tokens;
    }
}

/* Fits tokens = template + rate x words: roughly at first, so as not to overrun the context, and then at the
 * wanted length. */
static void fit_lengths(struct prober *prober, int64_t short_tokens)
{
    struct prompts *prompts = &prober->llm->prompts;
    struct words *words = &prompts->state.words;
    double wanted = prompts_mean_input_tokens(prompts);
    if (prompts->state.options.path)
        wanted = fmin(wanted, MOST_FITTED_TOKENS);
    int64_t count = LONG_PROBE_WORDS;
    for (int round = 0; round < 2 && count >= LONG_PROBE_WORDS; round++) {
        int64_t tokens = send_words(prober, prober->client->model, count);
        if (tokens == NO_VALUE || tokens <= short_tokens)
            return;
        words->tokens_per_word = fmax((double)(tokens - short_tokens) / (double)(count - SHORT_PROBE_WORDS),
                                      LEAST_TOKENS_PER_WORD);
        /* What a ranking adds is the query, which is no part of a document. */
        if (prober->llm->api != API_RERANK)
            words->template_tokens = (double)short_tokens - words->tokens_per_word * SHORT_PROBE_WORDS;
        count = words_in_prompt(words, wanted);
    }
}

static bool try_others(struct prober *prober, struct error *err)
{
    struct llm *llm = prober->llm;
    const text_list *models = &llm->prompts.models;
    for (size_t i = 1; i < llm->servers.count * models->count; i++) {
        const struct llm_server *server = &llm->servers.items[i / models->count];
        const char *model = models->items[i % models->count];
        prober->probe.server = server;
        llm->asked_model = model;
        send_words(prober, model, SHORT_PROBE_WORDS);
        if (prober->exchange.call.fault)
            return explain(prober->client, &prober->exchange.call,
                           arena_printf(&llm->report->arena, "a first request for %s at %s failed", model,
                                        server->endpoint->authority),
                           err);
    }
    prober->probe.server = llm->servers.items;
    llm->asked_model = NULL;
    return true;
}

static bool send_all(struct prober *prober, struct error *err)
{
    struct llm *llm = prober->llm;
    struct load_report *report = llm->report;
    const struct call *call = &prober->exchange.call;
    llm->asked_model = prober->client->model;
    int64_t tokens = choose_dialect(prober);
    if (call->fault)
        return explain(prober->client, call, "a first request failed", err);
    if (!try_others(prober, err))
        return false;
    if (tokens != NO_VALUE)
        fit_lengths(prober, tokens);
    else if (!llm->prompts.state.options.path || llm->prompts.file.survey.shares_prefixes)
        load_report_warn(report,
                         "the server gives no usage, so each word of a prompt is taken for one token");
    if (!call->fault && report->plan.chooses_counts) {
        if (!prompts_write_trial(&llm->prompts, &prober->body, err))
            return false;
        send_body(prober);
        report->trial_ns = call->end_ns - prober->exchange.start_ns;
    }
    if (!call->fault)
        return true;
    if (call->status == HTTP_TOO_MANY_REQUESTS)
        return explain(prober->client, call, "a first request failed", err);
    return explain(prober->client, call,
                   "a request of full length failed (see --input-tokens and --output-tokens)", err);
}

bool probes_send(struct llm *llm, struct client *client, int64_t timeout_ns, struct error *err)
{
    if (!client->model && !find_model(llm, client, err))
        return false;
    if (llm->prompts.models.count == 0)
        array_push(&llm->prompts.models, client->model);
    struct prober prober = {llm, client, {llm->servers.items, .timeout_ns = timeout_ns}};
    bool ok = send_all(&prober, err);
    call_free(&prober.exchange.call);
    array_free(&prober.exchange.head);
    array_free(&prober.body);
    return ok;
}
