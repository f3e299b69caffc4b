/* What a registry is made of. Its lists only grow, so they are walked without the lock. */
#pragma once

#include "internal/index.h"

#include <laptime/metrics.h>

#define LAP_OVERFLOW_LABEL "lap_overflow"
#define LAP_STRING_LABEL "value"
#define LAP_BUCKET_LABEL "le"

/* One set of label values in a family, which owns it. Each of the five public cell types is this struct. */
struct lap_cell {
    struct lap_shards *_Atomic shards; /* see internal/shards.h */
    struct lap_key key;                /* the label values */
    const lap_family *family;
    void *fallback_shard; /* for threads that cannot get their own; written under the lock */
    struct lap_cell *_Atomic next;
    bool is_overflow;       /* it stands for all label sets past the family's limit */
    _Atomic uint64_t *word; /* a gauge's bits, or the number of times that a string was set */
};

/* A metric with its label names and its cells. lap_family_new fills the fields down to `max_label_sets`,
 * which never change. The rest change under the lock. Its registry owns it. */
struct lap_family {
    struct lap_key key; /* its one text is `name` */
    lap_kind kind;
    bool is_tensorflows; /* the name was given with a leading slash */
    char *name;          /* as it is written, without _total or _info */
    char *help;
    char **labels; /* ends with NULL */
    size_t label_count;
    double *bounds; /* padded with infinity to `search_size` */
    size_t bound_count;
    size_t search_size;                    /* the least power of two above `bound_count` */
    struct lap_bucket_table *bucket_table; /* NULL if the bounds lie too close, or are negative */
    size_t max_label_sets;

    struct lap_index index;         /* the cells by label values, without the overflow cell */
    struct lap_cell *_Atomic first; /* the cells in the order of their making */
    struct lap_cell *last;
    struct lap_cell *_Atomic overflow; /* NULL until the limit is passed */
    lap_family *_Atomic next;
};

/* The families of a program. It owns them, and changes under the lock. */
struct lap_registry {
    struct lap_index index;    /* the families by name */
    lap_family *_Atomic first; /* the families in the order of their making */
    lap_family *last;
};

/* Checks the spec, and makes a family that has no cells and is in no registry. NULL after an error. */
lap_status lap_family_new(const lap_family_spec *spec, lap_family **family);

/* Frees its cells too. */
void lap_family_free(lap_family *family);

/* Whether both have the same kind, name, labels and bounds. */
bool lap_families_are_alike(const lap_family *a, const lap_family *b);

/* The family of this name, as it is written, or NULL. */
lap_family *lap_registry_find(const lap_registry *registry, const char *name);

/* For a family whose name is not in the registry: LAP_ERROR_CLASH if it would write a series of the same name
 * as another does, in either format. */
lap_status lap_family_check_clash(const lap_registry *registry, const lap_family *family);

/* Copies `values`, which is NULL for an overflow cell. NULL if memory ran out. */
struct lap_cell *lap_cell_new(const lap_family *family, const char *const *values);
void lap_cell_free(struct lap_cell *cell);

/* The sum of what lap_counter_add_double added. */
double lap_counter_real_part(const lap_counter *counter);
