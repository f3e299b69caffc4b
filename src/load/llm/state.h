/* The state of a client that loads a language model. */
#pragma once

#include "load/levels.h"
#include "load/llm/prompts/prompts.h"
#include "load/llm/script.h"
#include "net/call.h"

/* One -u. The first has the client's own endpoint and transport, and any other owns its. */
struct llm_server {
    struct endpoint *endpoint;
    struct transport *transport;
    const char *path; /* of requests, after the endpoint's own path */
};

/* The session owns it, set_up.c fills it, and the client's `state` points at it. A zeroed one is closed. */
struct llm {
    struct load_report *report; /* borrowed, for its arena, its plan and its warnings */
    ARRAY(struct llm_server) servers;
    enum llm_api api;
    struct prompts prompts;        /* writes the requests if the script is empty */
    struct chats chats;            /* of the prompts */
    struct script script;          /* the requests of --input-data */
    size_t next_step;              /* counts round the script, if there are no chats */
    ARRAY(struct reply *) replies; /* owned; by the slot of their exchange */
    buffer scratch;                /* holds a response on its way to the export, or to the parser */
    const char *asked_model;       /* the name that the next reply is to have; NULL once one has given it */
};
