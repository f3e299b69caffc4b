/* Answers GET /metrics with a rendering of the registry, on libmicrohttpd's own thread. */
#include "internal/platform.h"

#include <laptime/http.h>

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IDLE_SECONDS = 30, MOST_CONNECTIONS = 256 };

struct lap_server {
    struct MHD_Daemon *daemon;
    const lap_registry *registry;
    int is_text_only;
    uint16_t port;
};

/* Takes over the text, which may be NULL for none. */
static enum MHD_Result reply(struct MHD_Connection *connection, unsigned status, const char *header,
                             const char *value, char *text, size_t size)
{
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback(size, text, free);
    if (!response) {
        free(text);
        return MHD_NO;
    }
    enum MHD_Result result = MHD_add_response_header(response, header, value);
    if (result == MHD_YES)
        result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body, size_t *body_size,
                              void **request)
{
    (void)version, (void)body, (void)body_size, (void)request;
    const lap_server *server = context;
    if (strcmp(path, "/metrics") != 0)
        return reply(connection, MHD_HTTP_NOT_FOUND, MHD_HTTP_HEADER_CONTENT_TYPE, "text/plain", NULL, 0);
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return reply(connection, MHD_HTTP_METHOD_NOT_ALLOWED, MHD_HTTP_HEADER_ALLOW, "GET, HEAD", NULL, 0);
    lap_format format = LAP_PROMETHEUS_TEXT;
    if (!server->is_text_only)
        format = lap_format_negotiate(
            MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_ACCEPT));
    const char *type = lap_format_content_type(format);
    char *text = NULL;
    size_t size = 0;
    if (lap_registry_render(server->registry, format, &text, &size) != LAP_OK)
        return reply(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, MHD_HTTP_HEADER_CONTENT_TYPE, type, NULL, 0);
    return reply(connection, MHD_HTTP_OK, MHD_HTTP_HEADER_CONTENT_TYPE, type, text, size);
}

/* The socket is made here so that errno says what went wrong. */
static lap_status open_socket(const lap_server_options *options, int *fd, uint16_t *port)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {.v6 = {AF_INET6, htons(options->port)}};
    const char *text = options->address ? options->address : "127.0.0.1";
    if (inet_pton(AF_INET6, text, &address.v6.sin6_addr) != 1) {
        address.v4 = (struct sockaddr_in){AF_INET, htons(options->port)};
        if (inet_pton(AF_INET, text, &address.v4.sin_addr) != 1)
            return LAP_ERROR_ARGUMENT;
    }
    socklen_t size = address.any.sa_family == AF_INET ? sizeof address.v4 : sizeof address.v6;
    *fd = lap_platform_open_socket(address.any.sa_family);
    if (*fd < 0 || setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*fd, &address.any, size) != 0 || listen(*fd, SOMAXCONN) != 0 ||
        getsockname(*fd, &address.any, &size) != 0)
        return LAP_ERROR_SYSTEM;
    *port = ntohs(address.v4.sin_port); /* it lies at the same place in both families */
    return LAP_OK;
}

lap_status lap_server_start(const lap_registry *registry, const lap_server_options *options,
                            lap_server **result)
{
    static const lap_server_options defaults;
    if (!options)
        options = &defaults;
    *result = NULL;
    if (!registry)
        return LAP_ERROR_ARGUMENT;
    lap_server *server = calloc(1, sizeof *server);
    if (!server)
        return LAP_ERROR_MEMORY;
    *server = (lap_server){NULL, registry, options->is_text_only};
    int fd = -1;
    lap_status status = open_socket(options, &fd, &server->port);
    if (status == LAP_OK)
        server->daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, NULL, NULL, answer, server,
                                          MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_TIMEOUT,
                                          (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_LIMIT,
                                          (unsigned)MOST_CONNECTIONS, MHD_OPTION_END);
    if (server->daemon) {
        *result = server;
        return LAP_OK;
    }
    int cause = errno;
    if (fd >= 0 && status != LAP_OK)
        close(fd);
    free(server);
    errno = cause;
    return status == LAP_OK ? LAP_ERROR_SYSTEM : status;
}

uint16_t lap_server_port(const lap_server *server)
{
    return server ? server->port : 0;
}

void lap_server_stop(lap_server *server)
{
    if (server)
        MHD_stop_daemon(server->daemon);
    free(server);
}
