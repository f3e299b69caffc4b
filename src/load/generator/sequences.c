#include "load/generator/sequences.h"

#include "base/random.h"

#include <math.h>

enum { DEFAULT_LENGTH = 20 };

void sequences_set_slots(struct sequences *sequences, size_t count, bool is_serial)
{
    sequences->slots.count = sequences->next_slot = 0;
    sequences->open_count = 0;
    sequences->is_serial = is_serial;
    array_extend(&sequences->slots, count);
}

static bool may_send(const struct sequences *sequences, const struct sequence_slot *slot, int64_t budget)
{
    /* What is left of the budget is needed to end the open sequences. */
    bool is_closing = budget <= sequences->open_count;
    if (is_closing && !slot->is_open)
        return false;
    bool would_end = is_closing || slot->sent + 1 >= slot->length;
    if (slot->in_flight == 0)
        return true;
    if (sequences->is_serial)
        return false;
    /* Requests may overtake each other on their way, which a start or an end must not. */
    return sequences->keeps_order || (!slot->is_held && !would_end);
}

struct sequence_slot *sequences_find_slot(struct sequences *sequences, int64_t budget)
{
    for (size_t i = 0; i < sequences->slots.count; i++) {
        struct sequence_slot *slot =
            &sequences->slots.items[(sequences->next_slot + i) % sequences->slots.count];
        if (may_send(sequences, slot, budget))
            return slot;
    }
    return NULL;
}

static bool is_id_in_use(const struct sequences *sequences, const struct sequence_slot *asker, uint64_t id)
{
    array_for_each (slot, &sequences->slots) {
        if (slot != asker && slot->id == id && (slot->is_open || slot->in_flight))
            return true;
    }
    return false;
}

static void begin_sequence(struct sequences *sequences, struct sequence_slot *slot)
{
    const struct sequence_options *options = &sequences->options;
    uint64_t id_count = options->end_id - options->first_id;
    do
        slot->id = options->first_id + sequences->started++ % id_count;
    while (sequences->started > id_count && is_id_in_use(sequences, slot, slot->id));

    const struct dataset *dataset = sequences->dataset;
    slot->stream = &dataset->streams.items[random_next(&sequences->seed) % dataset->streams.count];
    double mean = (double)(options->length ? options->length : DEFAULT_LENGTH);
    double offset = (2 * random_fraction(&sequences->seed) - 1) * mean * options->variation_percent / 100;
    if (options->length || dataset->is_generated)
        slot->length = MAX(llround(mean + offset), 1);
    else
        slot->length = (int64_t)slot->stream->count;
    slot->sent = 0;
    slot->is_open = true;
    sequences->open_count++;
}

size_t sequences_take(struct sequences *sequences, struct sequence_slot *slot, int64_t budget,
                      struct exchange *exchange)
{
    exchange->sequence.is_start = !slot->is_open;
    if (!slot->is_open)
        begin_sequence(sequences, slot);
    size_t step = slot->stream->first + (size_t)slot->sent++ % slot->stream->count;
    exchange->sequence.id = slot->id;
    exchange->sequence.is_end = slot->sent >= slot->length || budget <= sequences->open_count;
    slot->is_open = !exchange->sequence.is_end;
    sequences->open_count -= exchange->sequence.is_end;
    slot->is_held = exchange->sequence.is_start || exchange->sequence.is_end;
    slot->in_flight++;
    sequences->next_slot = (size_t)(slot - sequences->slots.items) + 1;
    return step;
}

void sequences_release(struct sequences *sequences, struct sequence_slot *slot,
                       const struct exchange *exchange)
{
    slot->in_flight--;
    slot->is_held = false;
    /* The server would refuse the rest of a sequence whose start it refused. One that timed out may be open.
     */
    enum fault fault = exchange->call.fault;
    if (fault && fault != FAULT_TIMEOUT && exchange->sequence.is_start && slot->is_open &&
        slot->id == exchange->sequence.id) {
        slot->is_open = false;
        sequences->open_count--;
    }
}
