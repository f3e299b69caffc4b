#include "net/proxy.h"

#include <openssl/evp.h>
#include <strings.h>

static const char *variable(const char *name, const char *other_name)
{
    const char *value = getenv(name);
    value = value && *value ? value : getenv(other_name);
    return value ? value : "";
}

static bool is_exempt(const struct endpoint *endpoint, struct arena *arena)
{
    text_list names = {0};
    text_split(arena, variable("no_proxy", "NO_PROXY"), ',', &names);
    bool is_listed = false;
    size_t length = strlen(endpoint->host);
    array_for_each (name, &names) {
        const char *domain = *name + strspn(*name, "*."),
                   *tail = endpoint->host + length - MIN(strlen(domain), length);
        is_listed = is_listed || text_is(*name, "*") || strcasecmp(*name, endpoint->authority) == 0 ||
                    (strcasecmp(tail, domain) == 0 && (tail == endpoint->host || tail[-1] == '.'));
    }
    array_free(&names);
    return is_listed || endpoint_is_loopback(endpoint);
}

static const char *authorization(struct arena *arena, struct slice credentials)
{
    buffer plain = {0};
    buffer_append_percent_decoded(&plain, credentials);
    unsigned char *encoded = arena_new(arena, unsigned char, 2 * plain.count + 8);
    EVP_EncodeBlock(encoded, (const unsigned char *)buffer_text(&plain), (int)plain.count);
    array_free(&plain);
    return arena_printf(arena, "Proxy-Authorization: Basic %s\r\n", encoded);
}

bool proxy_from_environment(struct endpoint *endpoint, struct arena *arena, struct error *err)
{
    const char *url = variable("https_proxy", "HTTPS_PROXY");
    if (!endpoint->is_https || !*url || is_exempt(endpoint, arena))
        return true;
    url += strncasecmp(url, "http://", strlen("http://")) == 0 ? strlen("http://") : 0;
    const char *at = strrchr(url, '@');
    struct endpoint proxy = {0};
    /* The message does not repeat it, since it may hold a password. */
    if (strstr(url, "://") || !endpoint_parse(&proxy, arena, at ? at + 1 : url, err))
        return error_set(err, "https_proxy must be http://[USER:PASSWORD@]HOST:PORT");
    const char *target = arena_printf(arena, strchr(endpoint->host, ':') ? "[%s]:%s" : "%s:%s",
                                      endpoint->host, endpoint->port);
    endpoint->proxy =
        (struct proxy){proxy.host, proxy.port,
                       arena_printf(arena, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", target, target,
                                    at ? authorization(arena, slice_between(url, at)) : "")};
    return true;
}

enum tunnel proxy_read_reply(const buffer *reply, bool is_over, struct error *err)
{
    bool is_whole = strstr(buffer_text(reply), "\r\n\r\n");
    if (!is_whole && !is_over && reply->count < PROXY_LONGEST_REPLY)
        return TUNNEL_AWAITED;
    long status = is_whole && text_matches("HTTP/1.? *", reply->items)
                      ? strtol(reply->items + strlen("HTTP/1.1 "), NULL, 10)
                      : 0;
    error_format(err, status ? "the tunnel is refused with status %ld" : "the proxy gave no proper answer",
                 status);
    return status / 100 == 2 ? TUNNEL_OPEN : TUNNEL_REFUSED;
}
