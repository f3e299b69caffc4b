/* The proxy that the environment names for HTTPS. TLS runs through its tunnel, so it sees only the host's
 * name. */
#pragma once

#include "net/endpoint.h"

/* Sets the endpoint's proxy, unless there is none, the host is this machine, or no_proxy lists it. */
bool proxy_from_environment(struct endpoint *endpoint, struct arena *arena, struct error *err);

enum { PROXY_LONGEST_REPLY = 16 * 1024 };
enum tunnel { TUNNEL_AWAITED, TUNNEL_OPEN, TUNNEL_REFUSED };

/* Judges what has come so far of the reply to CONNECT. `is_over` if no more will. */
enum tunnel proxy_read_reply(const buffer *reply, bool is_over, struct error *err);
