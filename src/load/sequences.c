#include "load/sequences.h"

#include "base/random.h"

#include <math.h>

enum { DEFAULT_LENGTH = 20 };

void sequences_set_lanes(struct sequences *sequences, size_t count, bool is_serial)
{
    sequences->lanes.count = sequences->next_lane = 0;
    sequences->open_count = 0;
    sequences->is_serial = is_serial;
    array_extend(&sequences->lanes, count);
}

static bool may_send(const struct sequences *sequences, const struct lane *lane, int64_t budget)
{
    bool is_closing = budget <= sequences->open_count;
    if (is_closing && !lane->is_open)
        return false;
    bool would_end = is_closing || lane->sent + 1 >= lane->length;
    return lane->in_flight == 0 ||
           (!sequences->is_serial && (sequences->keeps_order || (!lane->is_held && !would_end)));
}

struct lane *sequences_free_lane(struct sequences *sequences, int64_t budget)
{
    for (size_t i = 0; i < sequences->lanes.count; i++) {
        struct lane *lane = &sequences->lanes.items[(sequences->next_lane + i) % sequences->lanes.count];
        if (may_send(sequences, lane, budget))
            return lane;
    }
    return NULL;
}

static bool is_id_in_use(const struct sequences *sequences, const struct lane *asker, uint64_t id)
{
    array_for_each (lane, &sequences->lanes) {
        if (lane != asker && lane->id == id && (lane->is_open || lane->in_flight))
            return true;
    }
    return false;
}

static void begin_sequence(struct sequences *sequences, struct lane *lane)
{
    const struct sequence_options *options = &sequences->options;
    uint64_t id_count = options->end_id - options->first_id;
    do
        lane->id = options->first_id + sequences->started++ % id_count;
    while (sequences->started > id_count && is_id_in_use(sequences, lane, lane->id));

    const struct dataset *dataset = sequences->dataset;
    lane->stream = &dataset->streams.items[random_next(&sequences->seed) % dataset->streams.count];
    double mean = (double)(options->length ? options->length : DEFAULT_LENGTH);
    double offset = (2 * random_fraction(&sequences->seed) - 1) * mean * options->variation_percent / 100;
    lane->length = options->length || dataset->is_generated ? MAX(llround(mean + offset), 1)
                                                            : (int64_t)lane->stream->count;
    lane->sent = 0;
    lane->is_open = true;
    sequences->open_count++;
}

size_t sequences_take(struct sequences *sequences, struct lane *lane, int64_t budget,
                      struct exchange *exchange)
{
    exchange->sequence.is_start = !lane->is_open;
    if (!lane->is_open)
        begin_sequence(sequences, lane);
    size_t step = lane->stream->first + (size_t)lane->sent++ % lane->stream->count;
    exchange->sequence.id = lane->id;
    exchange->sequence.is_end = lane->sent >= lane->length || budget <= sequences->open_count;
    lane->is_open = !exchange->sequence.is_end;
    sequences->open_count -= exchange->sequence.is_end;
    lane->is_held = exchange->sequence.is_start || exchange->sequence.is_end;
    lane->in_flight++;
    sequences->next_lane = (size_t)(lane - sequences->lanes.items) + 1;
    return step;
}

void sequences_release(struct sequences *sequences, struct lane *lane, const struct exchange *exchange)
{
    lane->in_flight--;
    lane->is_held = false;
    /* The server would refuse the rest of a sequence whose start it refused. One that timed out may be open.
     */
    enum fault fault = exchange->call.fault;
    if (fault && fault != FAULT_TIMEOUT && exchange->sequence.is_start && lane->is_open &&
        lane->id == exchange->sequence.id) {
        lane->is_open = false;
        sequences->open_count--;
    }
}
