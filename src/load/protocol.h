/* What the load generator needs of a serving protocol, whatever carries it. */
#pragma once

#include "load/inputs/tensor.h"
#include "net/call.h"

/* One input of a request. It borrows its bytes from the dataset. */
struct request_input {
    const char *name;
    const struct datatype *type;
    struct shape shape;        /* with the dimension of the batch */
    const struct slice *items; /* the bytes of each item of the batch */
    size_t item_count;
    size_t size;          /* of all items together */
    size_t shared_offset; /* in the region of inputs, if shared memory is used */
};

/* An output to ask for, and its place in the region of outputs if shared memory is used. */
struct request_output {
    const char *name;
    size_t shared_offset;
    size_t shared_size;
};

/* A named value that goes with a request. */
struct request_parameter {
    const char *name;
    enum { PARAMETER_BOOL, PARAMETER_INTEGER, PARAMETER_TEXT } type;
    int64_t integer; /* the value of a bool or an integer */
    const char *text;
};

/* A request, encoded once and then sent any number of times. requests_build fills in its tensors, and the
 * protocol's `encode` its bytes. It lives in the arena of the requests. */
struct payload {
    const struct request_input *inputs;
    size_t input_count;
    const struct tensor *expected; /* for each of the model's outputs, or NULL */
    const char *exported_inputs;   /* as the profile export shows them; made on first use */

    struct slice head; /* what goes before the parts, unless the exchange needs a head of its own */
    const struct slice *parts;
    size_t part_count;
    size_t size;      /* of the parts */
    size_t json_size; /* over HTTP, how much of the parts is JSON */
};

/* One request under way, and its responses. The generator owns it and uses it again. The call is first, so
 * that a pointer to it is one to the exchange. */
struct exchange {
    struct call call; /* its fault, status, detail and end_ns tell how the request ended */
    struct client *client;
    struct payload *payload;
    struct {
        uint64_t id; /* 0 for none */
        bool is_start;
        bool is_end;
    } sequence;
    uint32_t slot;       /* small, and unique among exchanges */
    uint32_t generation; /* counts the requests sent in this slot */

    int64_t start_ns;          /* when it was really sent */
    int64_t send_ns;           /* how long sending or encoding took */
    int64_t receive_ns;        /* how long receiving or decoding took */
    int64_t first_response_ns; /* when the first response came */
    int64_t last_response_ns;
    int64_t response_count; /* without the empty one that ends a decoupled model's responses */
    buffer head;            /* in place of the payload's, if the request has something of its own to say */
    struct slice own_body;  /* borrowed, for the export; empty if the payload holds the inputs */
    const char *session_id; /* as JSON, for the export; or NULL. It lasts as long as the session */
    const struct token_record *tokens; /* NULL unless the server is a language model */
};

/* What laptime asks of a server besides inference. */
enum question {
    ASK_SERVER,
    ASK_METADATA,
    ASK_CONFIG,
    ASK_STATISTICS,
    ASK_REGISTER_MEMORY,
    ASK_UNREGISTER_MEMORY
};

/* A question with its arguments, which it borrows. */
struct query {
    enum question question;
    const char *name;    /* of a model, where "" is all, or of a region */
    const char *version; /* of the model; NULL or "" for the server's choice */
    const char *key;     /* of the region to register */
    size_t size;         /* of the region to register */
};

/* One for each protocol. A language model's has no queries and no `encode`. */
struct protocol {
    const char *name;
    struct transport *(*open)(struct client *client);

    /* Fills in the call's request, in `arena`. Then `read_answer` gives its reply as KServe's JSON, or NULL.
     */
    void (*prepare_query)(struct client *client, const struct query *query, struct arena *arena,
                          struct call *call);
    json_object *(*read_answer)(const struct query *query, struct slice reply);

    /* Sets the payload's head and parts from its inputs. */
    bool (*encode)(struct client *client, struct arena *arena, struct payload *payload, struct error *err);
    /* Starts the exchange, and calls client_finish when it ends. */
    void (*send)(struct exchange *exchange);
    /* Abandons the exchange, without client_finish. */
    void (*cancel)(struct exchange *exchange);
    void (*close)(struct client *client); /* may be NULL */

    /* The rest is for a protocol that writes each request anew, and is otherwise NULL. */
    /* A warm-up, a ramp or a measurement begins. */
    void (*restart)(struct client *client, bool is_counted);
    /* When the next request of a closed loop with so many users can go; INT64_MAX if another must end
     * first. */
    int64_t (*ready_ns)(struct client *client, size_t users);
    /* Writes the request that `send` will send. It is apart, so that a closed loop does not time it. */
    void (*prepare)(struct exchange *exchange);
};

extern const struct protocol kserve_http, kserve_grpc;

/* Builds a payload's parts. Small pieces are copied together, and large ones are only pointed at. Set
 * `arena`, and zero the rest. */
struct part_builder {
    struct arena *arena;
    buffer small; /* the part that is being gathered; the caller may append to it */
    ARRAY(struct slice) parts;
};

void parts_add(struct part_builder *builder, struct slice bytes);
/* Gives the parts to the payload, and frees the builder. */
void parts_finish(struct part_builder *builder, struct payload *payload);
