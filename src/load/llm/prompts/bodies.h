/* The members that all requests of a run share, in a dialect that the server takes. */
#pragma once

#include "load/llm/prompts/workload.h"

/* Members of a request that not every server takes. A dialect is a set of them. */
enum {
    DIALECT_IGNORES_EOS = 1,    /* "ignore_eos" */
    DIALECT_NEW_LIMIT = 2,      /* "max_completion_tokens" in place of "max_tokens" */
    DIALECT_STREAM_OPTIONS = 4, /* "stream_options", which asks for the usage */
};

/* body_form_of makes it. */
struct body_form {
    const char *common_members; /* as JSON */
    const char *limit_key;      /* NULL if there is no limit on output tokens, or the user set it */
    bool names_model;           /* false if the user set it, or removed it */
};

/* Merges all --extra-body into the state's `extra`. */
bool bodies_read_extra(struct workload_state *state, struct error *err);

struct body_form body_form_of(struct arena *arena, const struct workload_state *state, unsigned dialect);

/* Replaces `body` with a request, up to the value of its prompt. */
struct lap_json body_begin(const struct body_form *form, enum llm_api api, const char *model,
                           const struct turn *turn, buffer *body);
