/* Takes secrets out of the texts that the export holds. JSON stays JSON, and a text with no secret stays as
 * it is. */
#pragma once

#include "net/secrets.h"

/* Appends the body of a request. A string that is all of a secret is hidden however short it is. */
void redact_request(const struct secrets *secrets, struct slice body, buffer *out);

/* Changes the texts of one reply, which may be server-sent events, JSON or plain. A secret is found even if
 * it is spread over them, as a model's tokens spread it. New texts live in `arena`. */
void redact_reply(const struct secrets *secrets, struct slice *const *texts, size_t count,
                  struct arena *arena);
