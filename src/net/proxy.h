/* The proxy that the environment names for HTTPS. TLS runs through its tunnel, so it sees only the host's
 * name. */
#pragma once

#include "net/endpoint.h"

/* Sets the endpoint's proxy, unless there is none, the host is this machine, or no_proxy lists it. */
bool proxy_from_environment(struct endpoint *endpoint, struct arena *arena, struct error *err);
