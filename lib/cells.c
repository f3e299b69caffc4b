/* Recording and reading. Only one thread writes a share, so it needs no atomic read-modify-write, which is
 * what costs. */
#include "internal/metrics.h"
#include "internal/threads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LOAD(at) atomic_load_explicit(at, memory_order_relaxed)
#define STORE(at, value) atomic_store_explicit(at, value, memory_order_relaxed)
#define ACQUIRE(at) atomic_load_explicit(at, memory_order_acquire)
#define RELEASE(at, value) atomic_store_explicit(at, value, memory_order_release)

struct counter_share {
    _Atomic uint64_t whole;
    _Atomic double real;
};

struct histogram_share {
    _Atomic double sum, min, max;
    _Atomic uint64_t counts[];
};

/* The writer fills the text that readers are not told of, so neither ever waits for the other. */
struct string_share {
    _Atomic uint64_t version; /* its lowest bit is the current text */
    _Atomic uint64_t stamps[2];
    _Atomic char texts[2][LAP_MAX_STRING_BYTES];
};

static struct lap_shares no_shares;

static void *new_share(const lap_family *family)
{
    if (family->kind != LAP_HISTOGRAM)
        return lap_allocate_lines(family->kind == LAP_STRING_GAUGE ? sizeof(struct string_share)
                                                                   : sizeof(struct counter_share));
    struct histogram_share *share =
        lap_allocate_lines(sizeof *share + (family->bound_count + 1) * sizeof *share->counts);
    if (share) {
        share->min = INFINITY;
        share->max = -INFINITY;
    }
    return share;
}

struct lap_cell *lap_cell_new(const lap_family *family, const char *const *values)
{
    struct lap_cell *cell = calloc(1, sizeof *cell);
    if (!cell)
        return NULL;
    bool has_word = family->kind != LAP_COUNTER && family->kind != LAP_HISTOGRAM,
         has_shares = !has_word || family->kind == LAP_STRING_GAUGE;
    cell->key.texts = lap_texts_copy(values, values ? family->label_count : 0);
    cell->shares = &no_shares;
    cell->family = family;
    cell->spare = has_shares ? new_share(family) : NULL;
    cell->word = has_word ? lap_allocate_lines(sizeof *cell->word) : NULL;
    if (cell->key.texts && (cell->spare || !has_shares) && (cell->word || !has_word))
        return cell;
    lap_cell_free(cell);
    return NULL;
}

void lap_cell_free(struct lap_cell *cell)
{
    struct lap_shares *shares = cell->shares;
    for (uint32_t seat = 0; seat < shares->count; seat++)
        free(shares->items[seat]);
    for (struct lap_shares *next; shares != &no_shares; shares = next) {
        next = shares->outgrown;
        free(shares);
    }
    free((void *)cell->key.texts);
    free(cell->spare);
    free(cell->word);
    free(cell);
}

static inline void *own_share(const struct lap_cell *cell)
{
    struct lap_shares *shares = ACQUIRE(&cell->shares);
    uint32_t seat = lap_this_thread.seat;
    return seat < shares->count ? LOAD(&shares->items[seat]) : NULL;
}

static bool make_room(struct lap_cell *cell, uint32_t seat)
{
    struct lap_shares *old = cell->shares;
    if (seat < old->count)
        return true;
    struct lap_shares *grown =
        lap_allocate_lines(sizeof *grown + (2 * (size_t)seat + 2) * sizeof *grown->items);
    if (!grown)
        return false;
    grown->outgrown = old;
    grown->count = 2 * seat + 2;
    for (uint32_t i = 0; i < old->count; i++)
        grown->items[i] = old->items[i];
    cell->shares = grown;
    return true;
}

/* Takes the lock, which the caller releases once it has recorded. Without memory it gives the spare, so no
 * count is lost. */
static void *lock_first_share(struct lap_cell *cell)
{
    lap_lock();
    if (!lap_take_seat() || !make_room(cell, lap_this_thread.seat))
        return cell->spare;
    void *_Atomic *share = &((struct lap_shares *)cell->shares)->items[lap_this_thread.seat];
    if (!*share)
        *share = new_share(cell->family);
    return *share ? *share : cell->spare;
}

/* Every share of a cell in turn, from `*next` = 0; then NULL. */
static void *next_share(const struct lap_cell *cell, uint32_t *next)
{
    if ((*next)++ == 0)
        return cell->spare;
    struct lap_shares *shares = ACQUIRE(&cell->shares);
    for (; *next - 2 < shares->count; ++*next) {
        void *share = ACQUIRE(&shares->items[*next - 2]);
        if (share)
            return share;
    }
    return NULL;
}

#define FOR_EACH_SHARE(type, share, cell)                                                               \
    for (uint32_t next_ = 0; next_ == 0;)                                                               \
        for (struct type * share; (share = (cell) ? next_share((const struct lap_cell *)(cell), &next_) \
                                                  : (next_++, NULL)) != NULL;)

static __attribute__((noinline)) void add_first(struct lap_cell *cell, uint64_t whole, double real)
{
    struct counter_share *share = lock_first_share(cell);
    STORE(&share->whole, LOAD(&share->whole) + whole);
    STORE(&share->real, LOAD(&share->real) + real);
    lap_unlock();
}

void lap_counter_add(lap_counter *counter, uint64_t amount)
{
    struct counter_share *share = counter ? own_share((struct lap_cell *)counter) : NULL;
    if (__builtin_expect(share != NULL, 1))
        STORE(&share->whole, LOAD(&share->whole) + amount);
    else if (counter)
        add_first((struct lap_cell *)counter, amount, 0);
}

void lap_counter_add_double(lap_counter *counter, double amount)
{
    if (!counter || !(amount >= 0))
        return;
    struct counter_share *share = own_share((struct lap_cell *)counter);
    if (share)
        STORE(&share->real, LOAD(&share->real) + amount);
    else
        add_first((struct lap_cell *)counter, 0, amount);
}

uint64_t lap_counter_value(const lap_counter *counter)
{
    uint64_t sum = 0;
    FOR_EACH_SHARE (counter_share, share, counter)
        sum += LOAD(&share->whole);
    return sum;
}

double lap_counter_real_part(const lap_counter *counter)
{
    double sum = 0;
    FOR_EACH_SHARE (counter_share, share, counter)
        sum += LOAD(&share->real);
    return sum;
}

double lap_counter_value_double(const lap_counter *counter)
{
    return (double)lap_counter_value(counter) + lap_counter_real_part(counter);
}

static _Atomic uint64_t *word_of(const void *cell)
{
    return ((const struct lap_cell *)cell)->word;
}

void lap_int_gauge_set(lap_int_gauge *gauge, int64_t value)
{
    if (gauge)
        STORE(word_of(gauge), (uint64_t)value);
}

void lap_int_gauge_add(lap_int_gauge *gauge, int64_t amount)
{
    if (gauge)
        atomic_fetch_add_explicit(word_of(gauge), (uint64_t)amount, memory_order_relaxed);
}

int64_t lap_int_gauge_value(const lap_int_gauge *gauge)
{
    return gauge ? (int64_t)LOAD(word_of(gauge)) : 0;
}

union bits {
    uint64_t word;
    double real;
};

void lap_gauge_set(lap_gauge *gauge, double value)
{
    if (gauge)
        STORE(word_of(gauge), (union bits){.real = value}.word);
}

void lap_gauge_add(lap_gauge *gauge, double amount)
{
    union bits old = {gauge ? LOAD(word_of(gauge)) : 0};
    while (gauge && !atomic_compare_exchange_weak(word_of(gauge), &old.word,
                                                  (union bits){.real = old.real + amount}.word))
        continue;
}

double lap_gauge_value(const lap_gauge *gauge)
{
    return (union bits){gauge ? LOAD(word_of(gauge)) : 0}.real;
}

lap_status lap_string_gauge_set(lap_string_gauge *gauge, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    if (!gauge || size == 0 || size > LAP_MAX_STRING_BYTES)
        return size > LAP_MAX_STRING_BYTES ? LAP_ERROR_LIMIT : LAP_ERROR_ARGUMENT;
    struct string_share *own = own_share((struct lap_cell *)gauge),
                        *share = own ? own : lock_first_share((struct lap_cell *)gauge);
    uint64_t version = LOAD(&share->version) + 1;
    for (size_t i = 0; i < size; i++)
        RELEASE(&share->texts[version % 2][i], text[i]);
    RELEASE(&share->stamps[version % 2], atomic_fetch_add(word_of(gauge), 1) + 1);
    RELEASE(&share->version, version);
    if (!own)
        lap_unlock();
    return LAP_OK;
}

/* Returns the text's stamp. If the writer has moved on meanwhile, it may have begun on this text, so it is
 * read again. */
static uint64_t read_string(struct string_share *share, char *text)
{
    for (;;) {
        uint64_t version = ACQUIRE(&share->version), stamp = ACQUIRE(&share->stamps[version % 2]);
        for (size_t i = 0;
             i < LAP_MAX_STRING_BYTES && (text[i] = ACQUIRE(&share->texts[version % 2][i])) != '\0';)
            i++;
        if (ACQUIRE(&share->version) == version)
            return stamp;
    }
}

void lap_string_gauge_value(const lap_string_gauge *gauge, char text[LAP_MAX_STRING_BYTES])
{
    uint64_t newest = 0;
    *text = '\0';
    FOR_EACH_SHARE (string_share, share, gauge) {
        char candidate[LAP_MAX_STRING_BYTES];
        uint64_t stamp = read_string(share, candidate);
        if (stamp > newest) {
            newest = stamp;
            memcpy(text, candidate, strlen(candidate) + 1);
        }
    }
}

/* Without branches on the value, since its bucket cannot be predicted. */
static inline size_t bucket_of(const lap_family *family, double value)
{
    const double *bounds = family->bounds;
    size_t bucket = 0;
    if (family->slots) {
        bucket = family->slots->bounds_below[lap_slot_of(family->slots, value)];
        return bucket + (bounds[bucket] < value);
    }
    for (size_t step = family->search_size / 2; step > 0; step /= 2)
        bucket += step & -(size_t)(bounds[bucket + step - 1] < value);
    return bucket;
}

static inline void observe(const lap_family *family, struct histogram_share *share, double value)
{
    size_t bucket = bucket_of(family, value);
    STORE(&share->sum, LOAD(&share->sum) + value);
    if (value < LOAD(&share->min))
        STORE(&share->min, value);
    if (value > LOAD(&share->max))
        STORE(&share->max, value);
    RELEASE(&share->counts[bucket], LOAD(&share->counts[bucket]) + 1);
}

static __attribute__((noinline)) void observe_first(struct lap_cell *cell, double value)
{
    observe(cell->family, lock_first_share(cell), value);
    lap_unlock();
}

void lap_histogram_observe(lap_histogram *histogram, double value)
{
    struct lap_cell *cell = (struct lap_cell *)histogram;
    if (!cell || isnan(value))
        return;
    struct histogram_share *share = own_share(cell);
    if (__builtin_expect(share != NULL, 1))
        observe(cell->family, share, value);
    else
        observe_first(cell, value);
}

lap_histogram_summary lap_histogram_value(const lap_histogram *histogram, uint64_t *counts)
{
    const lap_family *family = histogram ? ((const struct lap_cell *)histogram)->family : &(lap_family){0};
    lap_histogram_summary summary = {0, 0, INFINITY, -INFINITY, family->bounds, family->bound_count};
    if (counts)
        memset(counts, 0, (family->bound_count + 1) * sizeof *counts);
    FOR_EACH_SHARE (histogram_share, share, histogram) {
        for (size_t i = 0; i <= family->bound_count; i++) {
            uint64_t count = ACQUIRE(&share->counts[i]);
            summary.count += count;
            if (counts)
                counts[i] += count;
        }
        double min = LOAD(&share->min), max = LOAD(&share->max);
        summary.sum += LOAD(&share->sum);
        summary.min = min < summary.min ? min : summary.min;
        summary.max = max > summary.max ? max : summary.max;
    }
    if (summary.count == 0)
        summary.min = summary.max = NAN;
    return summary;
}
