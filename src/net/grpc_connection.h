/* One HTTP/2 connection of the gRPC transport. */
#pragma once

#include "net/channel.h"
#include "net/grpc.h"

#include <nghttp2/nghttp2.h>

struct grpc_client {
    struct transport transport;
    struct loop *loop;
    struct endpoint *endpoint;
    struct grpc_options options;
    uv_prepare_t before_waiting; /* writes what a whole batch of events has queued */
    struct arena arena;
    ARRAY(nghttp2_nv) headers; /* the first is the path */
    ARRAY(struct grpc_connection *) connections;
    size_t turn;
    size_t stream_limit; /* as the server last said */
};

struct grpc_stream {
    struct grpc_connection *connection;
    struct grpc_stream *next, **link;
    struct call *call; /* NULL once it is done or cancelled */
    int32_t id;
    size_t next_part; /* 0 is the head */
    size_t part_offset;
    size_t unsent_bytes;
    ARRAY(struct piece {
        struct slice bytes;
        char *copy; /* which `bytes` points at, or NULL */
    }) queue;       /* the parts of an open-ended call */
    int64_t start_ns;
    int http_status;
    int grpc_status; /* -1 until it comes */
    int attempts;
};

struct grpc_connection {
    struct channel channel;
    struct grpc_client *client;
    nghttp2_session *session;
    struct grpc_stream *streams;
    size_t stream_count;
    buffer out;
    size_t out_offset;
    int64_t last_read_ns;
    buffer farewell; /* why the server sent GOAWAY, if for a fault */
    bool has_settings;
    bool is_retired; /* takes no more calls */
    bool has_queued;
};

/* The connection adds itself to the client's, and leaves them when it closes. NULL on error. */
struct grpc_connection *grpc_connection_open(struct grpc_client *client, struct error *err);

void grpc_connection_flush(struct grpc_connection *connection);

/* Fails the calls that are left. */
void grpc_connection_close(struct grpc_connection *connection, enum fault fault, const char *detail);

/* The client's part: finds a connection for the call. */
void grpc_client_place(struct grpc_client *client, struct call *call, int attempts);
