/* What a registry is made of. Its lists only grow, so they are walked without the lock. */
#pragma once

#include "internal/index.h"

#include <laptime/metrics.h>

#include <string.h>

#define LAP_OVERFLOW_LABEL "lap_overflow"
#define LAP_STRING_LABEL "value"

/* Each thread's share of a cell, by seat. */
struct lap_shares {
    struct lap_shares *outgrown;
    uint32_t count;
    void *_Atomic items[];
};

/* All five public types are this. */
struct lap_cell {
    struct lap_key key; /* the label values */
    struct lap_shares *_Atomic shares;
    const lap_family *family;
    void *spare; /* a share for threads that cannot get their own, used under the lock */
    struct lap_cell *_Atomic next;
    bool is_overflow;
    _Atomic uint64_t *word; /* a gauge's bits, or the number of times that a string was set */
};

/* A value's leading bits choose a slot, which holds at most one bound. */
struct lap_slots {
    int64_t first;
    int64_t last;
    int shift;
    uint16_t bounds_below[];
};

static inline int64_t lap_slot_of(const struct lap_slots *slots, double value)
{
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    int64_t slot = (bits >> slots->shift) - slots->first;
    slot = slot < 0 ? 0 : slot;
    return slot > slots->last ? slots->last : slot;
}

struct lap_family {
    lap_kind kind;
    bool is_tensorflows;
    char **names; /* without any suffix; then the help */
    char **labels;
    size_t label_count;
    double *bounds; /* padded with infinity to `search_size` */
    size_t bound_count;
    size_t search_size;
    struct lap_slots *slots; /* NULL if the bounds lie too close, or are negative */
    size_t max_label_sets;

    struct lap_index index;
    struct lap_cell *_Atomic first;
    struct lap_cell *last;
    struct lap_cell *_Atomic overflow;
    lap_family *_Atomic next;
};

struct lap_registry {
    lap_family *_Atomic first;
};

/* NULL if memory ran out. */
struct lap_cell *lap_cell_new(const lap_family *family, const char *const *values);
void lap_cell_free(struct lap_cell *cell);

/* The sum of the amounts that were not whole. */
double lap_counter_real_part(const lap_counter *counter);
