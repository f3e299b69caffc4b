/* What the load generator needs of a serving protocol, whatever carries it. */
#pragma once

#include "load/tensor.h"
#include "net/call.h"

/* The inputs of one request. An input's bytes come as one slice for each item of the batch. */
struct request_input {
    const char *name;
    const struct datatype *type;
    struct shape shape;
    const struct slice *items;
    size_t item_count;
    size_t size;
    size_t shared_offset; /* in the region of inputs, if shared memory is used */
};

struct request_output {
    const char *name;
    size_t shared_offset;
    size_t shared_size;
};

struct request_parameter {
    const char *name;
    enum { PARAMETER_BOOL, PARAMETER_INTEGER, PARAMETER_TEXT } type;
    int64_t integer;
    const char *text;
};

/* A request, encoded once and then sent any number of times. It lives in an arena. */
struct payload {
    const struct request_input *inputs;
    size_t input_count;
    const struct tensor *expected; /* for each of the model's outputs, or NULL */
    const char *exported_inputs;   /* as the profile export shows them; made on first use */

    struct slice head; /* for a request that has nothing of its own to say */
    const struct slice *parts;
    size_t part_count;
    size_t size; /* of the parts */
    size_t json_size;
};

/* One request under way. */
struct exchange {
    struct call call; /* its fault, status, detail and end_ns tell how the request ended */
    struct client *client;
    struct payload *payload;
    struct {
        uint64_t id; /* 0 for none */
        bool is_start;
        bool is_end;
    } sequence;
    uint32_t slot; /* small, and unique among exchanges */
    uint32_t generation;

    int64_t start_ns;
    int64_t send_ns; /* how long sending or encoding took */
    int64_t receive_ns;
    int64_t first_response_ns; /* when it came; an empty last one does not count */
    int64_t last_response_ns;
    int64_t response_count;
    buffer head;
    buffer own_inputs;                 /* for the export, if the payload does not hold them */
    const struct token_record *tokens; /* NULL unless the server is a language model */
};

enum question {
    ASK_SERVER,
    ASK_METADATA,
    ASK_CONFIG,
    ASK_STATISTICS,
    ASK_REGISTER_MEMORY,
    ASK_UNREGISTER_MEMORY
};

struct query {
    enum question question;
    const char *name; /* of a model, where "" is all, or of a region */
    const char *version;
    const char *key; /* and `size`, of the region to register */
    size_t size;
};

struct protocol {
    const char *name;
    struct transport *(*open)(struct client *client);

    /* Fills in the call's request, in `arena`. Then `read_answer` gives its reply as KServe's JSON, or NULL.
     */
    void (*prepare_query)(struct client *client, const struct query *query, struct arena *arena,
                          struct call *call);
    json_object *(*read_answer)(const struct query *query, struct slice reply);

    bool (*encode)(struct client *client, struct arena *arena, struct payload *payload, struct error *err);
    void (*send)(struct exchange *exchange);
    void (*cancel)(struct exchange *exchange);
    void (*close)(struct client *client); /* may be NULL */
    /* May be NULL. When the next request can go; INT64_MAX if another must end first. */
    int64_t (*ready_ns)(struct client *client);
};

extern const struct protocol kserve_http, kserve_grpc;

/* Builds a payload's parts. Small pieces are copied together, and large ones are only pointed at. */
struct part_builder {
    struct arena *arena;
    buffer small;
    ARRAY(struct slice) parts;
};

void parts_add(struct part_builder *builder, struct slice bytes);
void parts_finish(struct part_builder *builder, struct payload *payload);
