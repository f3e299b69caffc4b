/* A libFuzzer target for a language model's stream. Where the reads end must not change its events. */
#include "load/llm/events.h"
#include "net/sse.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void collect(void *events, buffer *data, bool is_error)
{
    struct reply_event event;
    buffer_append(events, buffer_text(data), data->count);
    buffer_append_text(events, is_error ? "!" : ".");
    reply_event_parse(data, &event, events);
}

static buffer read_in_pieces(const char *bytes, size_t size, size_t piece)
{
    struct sse sse = {0};
    buffer events = {0};
    for (size_t at = 0; at < size; at += piece)
        sse_feed(&sse, (struct slice){bytes + at, MIN(piece, size - at)}, collect, &events);
    sse_free(&sse);
    return events;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    buffer whole = read_in_pieces((const char *)bytes, size, size),
           cut = read_in_pieces((const char *)bytes, size, 1 + size % 7);
    if (whole.count != cut.count || memcmp(buffer_text(&whole), buffer_text(&cut), whole.count) != 0)
        abort();
    array_free(&whole);
    array_free(&cut);
    return 0;
}
