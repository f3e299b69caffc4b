/* Each thread records into its own shard of a cell, and a reader combines all shards. Only one thread writes
 * a shard, so recording needs no atomic read-modify-write, which is what costs. A cell owns its shards. */
#pragma once

#include "internal/metrics.h"
#include "internal/threads.h"

#define LOAD(at) atomic_load_explicit(at, memory_order_relaxed)
#define STORE(at, value) atomic_store_explicit(at, value, memory_order_relaxed)
#define ACQUIRE(at) atomic_load_explicit(at, memory_order_acquire)
#define RELEASE(at, value) atomic_store_explicit(at, value, memory_order_release)

/* One thread's part of a counter. */
struct lap_counter_shard {
    _Atomic uint64_t whole; /* from lap_counter_add */
    _Atomic double real;    /* from lap_counter_add_double */
};

/* One thread's observations. */
struct lap_histogram_shard {
    _Atomic double sum;
    _Atomic double min;
    _Atomic double max;
    _Atomic uint64_t counts[]; /* one for each bound, and one above them all */
};

/* The writer fills the text that readers are not told of, so neither ever waits for the other. */
struct lap_string_shard {
    _Atomic uint64_t version;   /* its lowest bit is the current text */
    _Atomic uint64_t stamps[2]; /* when each text was set, counted over all threads: the latest wins */
    _Atomic char texts[2][LAP_MAX_STRING_BYTES];
};

/* A cell's shards by thread index. */
struct lap_shards {
    struct lap_shards *outgrown; /* the smaller array before this one, which a reader may still be using */
    uint32_t count;
    void *_Atomic items[]; /* NULL where that thread has not recorded */
};

/* This thread's shard, or NULL if it has none yet. No count reaches LAP_NO_THREAD_INDEX. */
static inline void *lap_own_shard(const struct lap_cell *cell)
{
    struct lap_shards *shards = ACQUIRE(&cell->shards);
    uint32_t index = lap_thread_index;
    return index < shards->count ? LOAD(&shards->items[index]) : NULL;
}

/* Takes the lock and makes this thread's shard. The caller records, and then calls lap_unlock. Without memory
 * it gives the fallback shard, so no count is lost. */
void *lap_lock_new_shard(struct lap_cell *cell);

/* Walks the shards of `cell`, which is any public cell type or NULL. Both give NULL after the last shard. */
struct lap_shard_cursor {
    const struct lap_cell *cell;
    uint32_t next_index;
};
void *lap_first_shard(struct lap_shard_cursor *cursor, const void *cell);
void *lap_next_shard(struct lap_shard_cursor *cursor);
