/* Setting an endpoint up for TLS. Zeroed options verify the certificate and the host name against the
 * system's authorities. */
#pragma once

#include "net/endpoint.h"

struct tls_options {
    const char *authorities_file;
    const char *certificate_file;
    const char *key_file;
    bool is_certificate_der;
    bool is_key_der;
    bool trusts_any_certificate;
    bool trusts_any_host_name;
    bool wants_http2;
};

bool tls_set_up(struct endpoint *endpoint, const struct tls_options *options, struct error *err);

/* The reason for OpenSSL's oldest error, after which its queue is empty. */
const char *tls_take_error(void);
