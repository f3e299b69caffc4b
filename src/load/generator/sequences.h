/* The sequences of a stateful model. There is a slot for each sequence that may be live at once, and a slot
 * carries one sequence after another. */
#pragma once

#include "load/inputs/requests.h"

/* What the user chose. */
struct sequence_options {
    int64_t length; /* 0 for that of the data's stream, or else the default */
    double variation_percent;
    int64_t slot_count; /* at a request rate; otherwise there are as many as the concurrency */
    bool is_serial;     /* at a request rate, a sequence has one request in flight at most */
    uint64_t first_id;
    uint64_t end_id; /* exclusive */
};

/* Where one live sequence stands. */
struct sequence_slot {
    uint64_t id;                     /* of its current sequence */
    const struct step_range *stream; /* the steps of the dataset that the sequence follows */
    int64_t sent;                    /* requests of the sequence so far */
    int64_t length;
    size_t in_flight;
    bool is_open; /* its start has been sent, and its end has not */
    bool is_held; /* a start or an end is in flight, which nothing may overtake */
};

/* Set `options`, `dataset` and `keeps_order`, and zero the rest. The session owns it. */
struct sequences {
    struct sequence_options options;
    const struct dataset *dataset;
    bool keeps_order; /* the transport keeps requests in order, so those of a sequence may overlap freely */

    ARRAY(struct sequence_slot) slots;
    bool is_serial;     /* in this level, a sequence has one request in flight at most */
    size_t next_slot;   /* where the search for a slot starts, so that they take turns */
    int64_t open_count; /* sequences that still need their end sent */
    uint64_t started;   /* counts round the range of ids */
    uint64_t seed;
};

/* No sequence may be open. */
void sequences_set_slots(struct sequences *sequences, size_t count, bool is_serial);

/* A slot that may send now, or NULL. Every sequence is to end within `budget` more requests. */
struct sequence_slot *sequences_find_slot(struct sequences *sequences, int64_t budget);

/* Makes the exchange the slot's next request, and returns its step in the dataset. */
size_t sequences_take(struct sequences *sequences, struct sequence_slot *slot, int64_t budget,
                      struct exchange *exchange);

/* Call it when the exchange has ended. */
void sequences_release(struct sequences *sequences, struct sequence_slot *slot,
                       const struct exchange *exchange);
