/* From the user's settings to a client that can load a language model. */
#pragma once

#include "load/generator/schedule.h"
#include "load/llm/openai.h"

/* What the user chose. */
struct llm_settings {
    text_list urls, models;   /* each -u and -m; requests take them in turn */
    const char *endpoint;     /* a path or the name of an API, as typed; or NULL */
    const char *key_variable; /* NULL for OPENAI_API_KEY */
    struct prompt_options prompts;
    int64_t session_count; /* how many chats to hold at once; 0 for no chats */
    bool has_fixed_schedule;
};

/* Reads --input-data, which may set the plan and the schedule. */
bool llm_read_script(struct llm *llm, const text_list *paths, const struct llm_settings *settings,
                     struct schedule *schedule, struct error *err);

/* Without --input-data, once the servers are known: opens the workload, which may set them too. */
bool llm_open_prompts(struct llm *llm, struct client *client, const struct llm_settings *settings,
                      struct schedule *schedule, struct error *err);

/* Finds the model, what the server takes, and how many words make a token. */
bool llm_probe_server(struct llm *llm, struct client *client, int64_t timeout_ns, struct error *err);

/* After the load: names the workload in the report. Takes a zeroed llm too. */
void llm_finish(struct llm *llm);
