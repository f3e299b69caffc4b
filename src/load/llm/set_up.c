#include "load/llm/set_up.h"

#include "base/units.h"
#include "load/llm/body_secrets.h"
#include "load/llm/probes.h"
#include "load/llm/prompts/description.h"

#include <math.h>

/* Ends a fixed schedule, whose first gap is the time before its first request. The level is named after its
 * mean rate, to three digits. */
static void close_schedule(struct load_plan *plan, struct schedule *schedule)
{
    size_t count = schedule->gaps_ns.count;
    double span_ns = 0;
    for (size_t i = 0; i < count; i++) {
        schedule->gaps_ns.items[i] /= plan->schedule_speed;
        span_ns += i > 0 ? schedule->gaps_ns.items[i] : 0;
    }
    array_push(&schedule->gaps_ns, 0);
    char rate[32];
    snprintf(rate, sizeof rate, "%.3g", 1e9 * fmax((double)count - 1, 1) / fmax(span_ns, NS_PER_MS));
    plan->start = plan->end = strtod(rate, NULL);
}

bool llm_read_script(struct llm *llm, const text_list *paths, const struct llm_settings *settings,
                     struct schedule *schedule, struct error *err)
{
    struct load_plan *plan = &llm->report->plan;
    struct script *script = &llm->script;
    if (!script_read(script, paths, err))
        return false;
    if (settings->session_count || settings->has_fixed_schedule)
        plan->request_count = (int64_t)script->steps.count;
    if (settings->session_count)
        return script_form_chats(script, (size_t)settings->session_count, err);
    if (!settings->has_fixed_schedule)
        return true;
    if (!script_order_by_time(script, err))
        return false;
    double before_ms = 0;
    array_for_each (step, &script->steps) {
        array_push(&schedule->gaps_ns, (step->timestamp_ms - before_ms) * 1e6);
        before_ms = step->timestamp_ms;
    }
    close_schedule(plan, schedule);
    return true;
}

static void schedule_records(struct load_plan *plan, const struct prompt_file *file,
                             struct schedule *schedule)
{
    if (!plan->request_count || plan->request_count > (int64_t)file->schedule.count)
        plan->request_count = (int64_t)file->schedule.count;
    const struct timed_record *records = file->schedule.items;
    for (int64_t i = 0; i < plan->request_count; i++)
        array_push(&schedule->gaps_ns,
                   (double)(records[i].timestamp_ns - records[MAX(i - 1, 0)].timestamp_ns));
    close_schedule(plan, schedule);
}

static bool check_api(const struct llm *llm, const struct prompt_options *options, struct error *err)
{
    const struct api *api = &apis[llm->api];
    const char *endpoint = llm->report->endpoint;
    if (llm->api == API_OTHER)
        return error_set(
            err,
            "laptime writes requests for chat, completions, responses, messages, embeddings and rerank; --endpoint %s needs --input-data",
            endpoint);
    if (!api->takes_messages && (options->turns > 1 || options->image_count))
        return error_set(err, "--turns and --images need the endpoint chat, responses or messages, not %s",
                         endpoint);
    if (api->limit_key && options->batch_size > 1)
        return error_set(err, "-b needs the endpoint embeddings or rerank, not %s", endpoint);
    const struct service_limits *limits = &llm->report->plan.limits;
    if (!api->limit_key && (limits->ttft_ns || limits->tpot_ns || limits->gap_ns))
        return error_set(err, "%s gives no tokens, so --goodput can only limit its latency", endpoint);
    return true;
}

static void keep_extra_secret(struct llm *llm, struct secrets *secrets)
{
    text_list found = {0};
    body_secrets_of_extra(llm->prompts.state.extra, &llm->report->arena, &found);
    array_for_each (value, &found)
        secrets_add(secrets, *value);
    array_free(&found);
}

bool llm_open_prompts(struct llm *llm, struct client *client, const struct llm_settings *settings,
                      struct schedule *schedule, struct error *err)
{
    struct load_plan *plan = &llm->report->plan;
    struct prompts *prompts = &llm->prompts;
    *prompts = (struct prompts){{settings->prompts, llm->api}, .server_count = llm->servers.count};
    array_for_each (model, &settings->models)
        array_push(&prompts->models, *model);
    if (!check_api(llm, &settings->prompts, err) || !prompts_open(prompts, llm->report, err))
        return false;
    keep_extra_secret(llm, &client->endpoint.secrets);
    plan->expects_cache_hits |= prompts->file.survey.shares_prefixes;
    if (plan->has_fixed_schedule)
        schedule_records(plan, &prompts->file, schedule);
    return true;
}

/* A script is sent as it is, so there is nothing to find out. */
static void adopt_script(struct llm *llm, struct client *client)
{
    if (llm->script.model)
        client->model = llm->script.model;
    else if (!client->model)
        client->model = "";
    llm->report->model = llm->asked_model = client->model;
    array_for_each (credential, &llm->script.credentials)
        secrets_add(&client->endpoint.secrets, *credential);
}

bool llm_probe_server(struct llm *llm, struct client *client, int64_t timeout_ns, struct error *err)
{
    if (llm->script.steps.count) {
        adopt_script(llm, client);
        return true;
    }
    if (!probes_send(llm, client, timeout_ns, err))
        return false;
    buffer names = {0};
    array_for_each (model, &llm->prompts.models)
        buffer_printf(&names, "%s%s", names.count ? ", " : "", *model);
    llm->report->model = buffer_finish(&names, &llm->report->arena);
    return true;
}

void llm_finish(struct llm *llm)
{
    if (llm->prompts.models.count == 0)
        return;
    if (llm->prompts.state.options.path)
        prompt_file_finish(&llm->prompts.file);
    llm->report->workload = describe_workload(&llm->report->arena, &llm->prompts, &llm->report->plan);
}
