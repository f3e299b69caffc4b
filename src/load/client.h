/* One model on one server, through one protocol. */
#pragma once

#include "load/protocol.h"
#include "net/grpc.h"

#include <stdio.h>

/* The session fills in the settings, and the generator the callbacks. The client owns its endpoint, its
 * arrays and its transports, and borrows the rest. */
struct client {
    const struct protocol *protocol;
    struct loop *loop;
    struct endpoint endpoint;
    struct grpc_options grpc;
    const char *model;
    const char *version; /* "" for the server's choice */
    FILE *log;           /* for the traffic, or NULL */
    int64_t timeout_ns;  /* the user's, which can lengthen the wait for a question; or 0 */

    /* How requests are encoded. */
    ARRAY(struct request_parameter) parameters;
    ARRAY(struct request_output) outputs;
    bool sends_json;           /* inputs go as JSON, not as binary tensors */
    bool receives_json;        /* outputs are asked for as JSON */
    bool is_streaming;         /* all requests go on one gRPC stream */
    bool is_decoupled;         /* a request may get any number of responses */
    const char *input_region;  /* the name of the inputs' shared memory, or NULL */
    const char *output_region; /* the name of the outputs' shared memory, or NULL */

    /* Where exchanges report. `on_outputs` may be NULL, which saves decoding them. */
    void (*on_outputs)(struct exchange *exchange, const struct tensor *outputs, size_t count);
    void (*on_done)(struct exchange *exchange);
    /* May be NULL. Runs the loop for a while. Questions wait with it, so that a load can go on meanwhile. */
    void (*wait)(void *context, int64_t until_ns);
    void *context; /* for `wait` */

    int64_t progress_ns;              /* when a language model last gave a token */
    int64_t last_send_ns;             /* when the latest request was sent */
    struct transport *transport;      /* carries the load */
    struct transport *side_transport; /* carries questions, so that none queues behind a tensor */
    void *state;                      /* for the protocol's use */
};

/* Resolves the endpoint. Close the client whatever the result. */
bool client_open(struct client *client, struct error *err);

/* The answer, for the caller to put. NULL on error, which is foreign if the server answered but does not
 * take such a question. */
json_object *client_ask(struct client *client, struct query query, struct error *err);

/* Starts `call` and waits for it, but not for long, and not past a first interrupt. */
void client_call(struct client *client, struct transport *transport, struct call *call);

/* Why a call failed, in words that are safe to print. */
const char *client_explain(const struct client *client, struct arena *arena, const struct call *call);

/* For protocols: counts a response of the exchange, and passes on its outputs. */
void client_take_response(struct exchange *exchange, int64_t at_ns, const struct tensor *outputs,
                          size_t count);

/* Starts a request whose payload and start_ns are set. `on_done` comes when it ends, perhaps at once. */
void client_send(struct exchange *exchange);

/* The `open` of protocols over HTTP/1.1. */
struct transport *client_open_http(struct client *client);

/* For protocols over HTTP/1.1: sets the exchange's send_ns and receive_ns from its finished call. */
void client_time_transfers(struct exchange *exchange);

/* For protocols: ends the exchange. */
void client_finish(struct exchange *exchange);

void client_close(struct client *client);
