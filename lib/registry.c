/* Families, and finding their cells. */
#include "internal/escape.h"
#include "internal/metrics.h"
#include "internal/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define DIGITS "0123456789"

lap_registry *lap_registry_new(void)
{
    return calloc(1, sizeof(lap_registry));
}

static void free_family(lap_family *family)
{
    for (struct lap_cell *cell = family->first, *next; cell; cell = next) {
        next = cell->next;
        lap_cell_free(cell);
    }
    lap_index_free(&family->index);
    free((void *)family->names);
    free((void *)family->labels);
    free(family->bounds);
    free(family->slots);
    free(family);
}

void lap_registry_free(lap_registry *registry)
{
    for (lap_family *family = registry ? registry->first : NULL, *next; family; family = next) {
        next = family->next;
        free_family(family);
    }
    free(registry);
}

static bool is_utf8(const char *text)
{
    for (int32_t code = 0; text && *text;) {
        text += lap_utf8_decode(text, &code);
        if (code == LAP_BAD_UTF8)
            return false;
    }
    return true;
}

static bool is_name(const char *text, const char *allowed)
{
    return *text && !strchr(DIGITS, *text) && text[strspn(text, allowed)] == '\0';
}

static bool are_labels(const lap_family *family)
{
    const char *own = family->kind == LAP_HISTOGRAM      ? "le"
                      : family->kind == LAP_STRING_GAUGE ? LAP_STRING_LABEL
                                                         : "";
    for (char **label = family->labels; *label; label++) {
        if (!is_name(*label, LETTERS DIGITS) || strncmp(*label, "__", 2) == 0 || strcmp(*label, own) == 0 ||
            strcmp(*label, LAP_OVERFLOW_LABEL) == 0)
            return false;
        for (char **earlier = family->labels; earlier < label; earlier++) {
            if (strcmp(*earlier, *label) == 0)
                return false;
        }
    }
    return true;
}

static void cut_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name);
    if (length > strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0)
        name[length - strlen(suffix)] = '\0';
}

static bool tidy_name(lap_family *family)
{
    char *name = family->names[0];
    family->is_tensorflows = *name == '/';
    for (char *at = name; family->is_tensorflows && *(at += strspn(at, LETTERS DIGITS));)
        *at++ = ':';
    if (!family->is_tensorflows && (family->kind == LAP_COUNTER || family->kind == LAP_STRING_GAUGE))
        cut_suffix(name, family->kind == LAP_COUNTER ? "_total" : "_info");
    return is_name(name, LETTERS DIGITS ":");
}

static struct lap_slots *make_slots(const double *bounds, size_t count)
{
    enum { MOST_SLOTS = 2048, MANTISSA_BITS = 52, FINEST_SHIFT = 42 };
    struct lap_slots *slots = lap_allocate_lines(sizeof *slots + MOST_SLOTS * sizeof *slots->bounds_below);
    for (int shift = MANTISSA_BITS; slots && shift >= FINEST_SHIFT; shift--) {
        *slots = (struct lap_slots){0, INT64_MAX, shift};
        slots->first = lap_slot_of(slots, bounds[bounds[0] <= 0 && count > 1]) - 1;
        slots->last = lap_slot_of(slots, bounds[count - 1]);
        size_t below = 0;
        for (int64_t slot = 0; slot <= slots->last && slot < MOST_SLOTS; slot++) {
            slots->bounds_below[slot] = (uint16_t)below;
            below += lap_slot_of(slots, bounds[below]) == slot;
        }
        if (below == count)
            return slots;
    }
    free(slots);
    return NULL;
}

static lap_status set_bounds(lap_family *family, const lap_family_spec *spec)
{
    if (family->kind != LAP_HISTOGRAM || spec->bound_count == 0 || spec->bound_count > LAP_MAX_BUCKETS)
        return family->kind != LAP_HISTOGRAM && spec->bound_count == 0 ? LAP_OK : LAP_ERROR_ARGUMENT;
    family->bound_count = spec->bound_count;
    for (family->search_size = 1; family->search_size <= spec->bound_count;)
        family->search_size *= 2;
    double *bounds = family->bounds = lap_allocate_lines(family->search_size * sizeof *bounds);
    if (!bounds)
        return LAP_ERROR_MEMORY;
    /* Repeated products, as TensorFlow's; powers differ in the last digits. */
    for (size_t i = 0; i < family->search_size; i++) {
        bounds[i] = i >= spec->bound_count ? INFINITY
                    : spec->bounds         ? spec->bounds[i]
                    : i                    ? bounds[i - 1] * spec->growth
                                           : spec->first_bound;
        if (i < spec->bound_count && (!isfinite(bounds[i]) || (i > 0 && bounds[i] <= bounds[i - 1])))
            return LAP_ERROR_ARGUMENT;
    }
    family->slots = make_slots(bounds, spec->bound_count);
    return LAP_OK;
}

static lap_status describe(lap_family *family, const lap_family_spec *spec)
{
    family->kind = spec->kind;
    family->max_label_sets = spec->max_label_sets ? spec->max_label_sets : LAP_DEFAULT_LABEL_SETS;
    while (spec->labels && spec->labels[family->label_count])
        family->label_count++;
    family->names = lap_texts_copy((const char *[]){spec->name, spec->help}, 2);
    family->labels = lap_texts_copy(spec->labels, family->label_count);
    if (!family->names || !family->labels)
        return LAP_ERROR_MEMORY;
    return tidy_name(family) && are_labels(family) ? set_bounds(family, spec) : LAP_ERROR_NAME;
}

static bool are_alike(const lap_family *a, const lap_family *b)
{
    bool is_alike = a->kind == b->kind && strcmp(a->names[0], b->names[0]) == 0 &&
                    a->is_tensorflows == b->is_tensorflows && a->label_count == b->label_count &&
                    a->bound_count == b->bound_count;
    for (size_t i = 0; is_alike && i < a->label_count; i++)
        is_alike = strcmp(a->labels[i], b->labels[i]) == 0;
    for (size_t i = 0; is_alike && i < a->bound_count; i++)
        is_alike = a->bounds[i] == b->bounds[i];
    return is_alike;
}

/* Whether a name that `longer` takes, in either format, is one that `shorter` takes. */
static bool reaches(const lap_family *shorter, const lap_family *longer)
{
    static const char *const suffixes[][6] = {
        [LAP_COUNTER] = {"", "_total", "_created"},
        [LAP_INT_GAUGE] = {""},
        [LAP_GAUGE] = {""},
        [LAP_STRING_GAUGE] = {"", "_info"},
        [LAP_HISTOGRAM] = {"", "_bucket", "_sum", "_count", "_created"}};
    size_t length = strlen(shorter->names[0]);
    if (strncmp(shorter->names[0], longer->names[0], length) != 0)
        return false;
    for (const char *const *suffix = suffixes[shorter->kind]; *suffix; suffix++) {
        if (strcmp(longer->names[0] + length, *suffix) == 0)
            return true;
    }
    return false;
}

static lap_status enrol(lap_registry *registry, lap_family *candidate, lap_family **family)
{
    lap_family *_Atomic *link = &registry->first;
    for (lap_family *known; (known = *link) != NULL; link = &known->next) {
        if (are_alike(known, candidate)) {
            *family = known;
            return LAP_OK;
        }
        if (reaches(known, candidate) || reaches(candidate, known))
            return LAP_ERROR_CLASH;
    }
    *link = *family = candidate;
    return LAP_OK;
}

static lap_status add_cell(lap_family *family, uint64_t hash, const char *const *values,
                           struct lap_cell **result)
{
    *result = (struct lap_cell *)lap_index_find(&family->index, hash, values, family->label_count);
    bool is_full = !*result && family->index.count >= family->max_label_sets;
    *result = is_full ? family->overflow : *result;
    if (*result)
        return is_full ? LAP_ERROR_LIMIT : LAP_OK;

    struct lap_cell *cell = lap_cell_new(family, is_full ? NULL : values);
    if (!cell)
        return LAP_ERROR_MEMORY;
    cell->key.hash = hash;
    cell->is_overflow = is_full;
    if (!is_full && !lap_index_add(&family->index, &cell->key)) {
        lap_cell_free(cell);
        return LAP_ERROR_MEMORY;
    }
    *(family->last ? &family->last->next : &family->first) = cell;
    *result = family->last = cell;
    if (is_full)
        family->overflow = cell;
    return is_full ? LAP_ERROR_LIMIT : LAP_OK;
}

lap_status lap_family_get(lap_registry *registry, const lap_family_spec *spec, lap_family **family)
{
    *family = NULL;
    if (!registry || !spec || (unsigned)spec->kind > LAP_HISTOGRAM || !is_utf8(spec->help))
        return LAP_ERROR_ARGUMENT;
    lap_family *candidate = calloc(1, sizeof *candidate);
    if (!candidate)
        return LAP_ERROR_MEMORY;
    lap_status status = describe(candidate, spec);
    lap_lock();
    /* A metric without labels shows from the start. */
    if (status == LAP_OK && candidate->label_count == 0)
        status = add_cell(candidate, lap_index_hash(NULL, 0), NULL, &(struct lap_cell *){NULL});
    status = status == LAP_OK ? enrol(registry, candidate, family) : status;
    lap_unlock();
    if (*family != candidate)
        free_family(candidate);
    return status;
}

static lap_status find_cell(lap_family *family, lap_kind kind, const char *const *values,
                            struct lap_cell **cell)
{
    *cell = NULL;
    if (!family || family->kind != kind || (!values && family->label_count))
        return LAP_ERROR_ARGUMENT;
    uint64_t hash = lap_index_hash(values, family->label_count);
    /* Once there is an overflow cell the index is final, so it is read first. */
    struct lap_cell *overflow = family->overflow;
    *cell = (struct lap_cell *)lap_index_find(&family->index, hash, values, family->label_count);
    if (*cell || overflow) {
        *cell = *cell ? *cell : overflow;
        return *cell == overflow ? LAP_ERROR_LIMIT : LAP_OK;
    }
    for (size_t i = 0; i < family->label_count; i++) {
        if (!is_utf8(values[i]))
            return LAP_ERROR_ARGUMENT;
    }
    lap_lock();
    lap_status status = add_cell(family, hash, values, cell);
    lap_unlock();
    return status;
}

#define DEFINE_GET(type, kind)                                                        \
    lap_status type##_get(lap_family *family, const char *const *values, type **cell) \
    {                                                                                 \
        struct lap_cell *found = NULL;                                                \
        lap_status status = find_cell(family, kind, values, &found);                  \
        *cell = (type *)found;                                                        \
        return status;                                                                \
    }

DEFINE_GET(lap_counter, LAP_COUNTER)
DEFINE_GET(lap_int_gauge, LAP_INT_GAUGE)
DEFINE_GET(lap_gauge, LAP_GAUGE)
DEFINE_GET(lap_string_gauge, LAP_STRING_GAUGE)
DEFINE_GET(lap_histogram, LAP_HISTOGRAM)
