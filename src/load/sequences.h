/* The sequences of a stateful model. A lane carries one sequence after another. */
#pragma once

#include "load/requests.h"

struct sequence_options {
    int64_t length; /* 0 for that of the data's stream, or else the default */
    double variation_percent;
    int64_t lanes; /* in an open loop */
    bool is_serial;
    uint64_t first_id;
    uint64_t end_id; /* exclusive */
};

struct lane {
    uint64_t id;
    const struct step_range *stream;
    int64_t sent;
    int64_t length;
    size_t in_flight;
    bool is_open; /* its start has been sent, and its end has not */
    bool is_held; /* a start or an end is in flight, which nothing may overtake */
};

/* Set the first three, and zero the rest. */
struct sequences {
    struct sequence_options options;
    const struct dataset *dataset;
    bool keeps_order; /* the transport does, so a sequence's requests may overlap freely */

    ARRAY(struct lane) lanes;
    bool is_serial;
    size_t next_lane;
    int64_t open_count;
    uint64_t started;
    uint64_t seed;
};

/* No sequence may be open. */
void sequences_set_lanes(struct sequences *sequences, size_t count, bool is_serial);

/* A lane that may send now, or NULL. Every sequence is to end within `budget` more requests. */
struct lane *sequences_free_lane(struct sequences *sequences, int64_t budget);

/* Makes the exchange the lane's next request, and returns its step in the dataset. */
size_t sequences_take(struct sequences *sequences, struct lane *lane, int64_t budget,
                      struct exchange *exchange);

void sequences_release(struct sequences *sequences, struct lane *lane, const struct exchange *exchange);
