/* Streams `max_tokens` events for each request, 20 ms apart, on a free port of 127.0.0.1 that it prints. It
 * ends with its standard input. */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MOST_STREAMS = 4096, REQUEST_BYTES = 16384, GAP_NS = 20000000 };

static struct stream {
    char request[REQUEST_BYTES];
    size_t size;
    long sent, wanted;
    int64_t due_ns;
} streams[MOST_STREAMS];

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void send_text(int fd, const char *text)
{
    send(fd, text, strlen(text), MSG_NOSIGNAL);
}

static void send_event(int fd, const char *members, const char *after)
{
    char event[512], chunk[640];
    int size = snprintf(
        event, sizeof event,
        "data: {\"id\":\"chatcmpl-0123456789abcdef\",\"object\":\"chat.completion.chunk\",\"created\":1700000000,\"model\":\"m\",%s}\n\n",
        members);
    snprintf(chunk, sizeof chunk, "%x\r\n%s\r\n%s", size, event, after);
    send_text(fd, chunk);
}

static void send_token(int fd, struct stream *stream)
{
    send_event(fd, "\"choices\":[{\"index\":0,\"delta\":{\"content\":\" word\"},\"finish_reason\":null}]",
               "");
    stream->due_ns += GAP_NS;
    if (++stream->sent < stream->wanted)
        return;
    char usage[200];
    snprintf(usage, sizeof usage,
             "\"choices\":[],\"usage\":{\"prompt_tokens\":1,\"completion_tokens\":%ld,\"total_tokens\":%ld}",
             stream->sent, stream->sent + 1);
    send_event(fd, usage, "e\r\ndata: [DONE]\n\n\r\n0\r\n\r\n");
    stream->wanted = 0;
}

static void receive(int fd, struct stream *stream)
{
    ssize_t size = recv(fd, stream->request + stream->size, REQUEST_BYTES - 1 - stream->size, 0);
    if (size <= 0) {
        close(fd);
        stream->size = 0;
        stream->wanted = 0;
        return;
    }
    stream->size += (size_t)size;
    stream->request[stream->size] = '\0';
    const char *body = strstr(stream->request, "\r\n\r\n"),
               *length = strcasestr(stream->request, "content-length:");
    if (!body || (length && strlen(body + 4) < strtoul(length + strlen("content-length:"), NULL, 10)))
        return;
    const char *limit = strstr(body, "_tokens\":");
    stream->size = 0;
    stream->sent = 0;
    stream->wanted = limit ? strtol(limit + strlen("_tokens\":"), NULL, 10) : 0;
    stream->due_ns = now_ns() + GAP_NS + rand() % GAP_NS;
    send_text(
        fd, limit ? "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
                  : "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}");
}

static void watch(int poller, int fd)
{
    epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}});
}

int main(void)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max < MOST_STREAMS ? files.rlim_max : MOST_STREAMS,
                                              files.rlim_max});
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0), poller = epoll_create1(0), highest = 0;
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, MOST_STREAMS) ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}))
        return 1;
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    watch(poller, listener);
    watch(poller, STDIN_FILENO);
    for (struct epoll_event events[256];;) {
        for (int count = epoll_wait(poller, events, 256, 1); count-- > 0;) {
            int fd = events[count].data.fd;
            if (fd == STDIN_FILENO)
                return 0;
            if (fd != listener) {
                receive(fd, &streams[fd]);
            } else if ((fd = accept(listener, NULL, NULL)) >= 0) {
                highest = fd > highest ? fd : highest;
                watch(poller, fd);
            }
        }
        int64_t now = now_ns();
        for (int fd = 0; fd <= highest; fd++) {
            if (streams[fd].wanted && streams[fd].due_ns <= now)
                send_token(fd, &streams[fd]);
        }
    }
}
