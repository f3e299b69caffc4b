/* A hash table that is read without a lock, and only grows. Its items are keyed by a list of strings. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first member of an item. */
struct lap_key {
    uint64_t hash;
    char **texts;
};

/* A zeroed index is empty. */
struct lap_index {
    struct lap_slots *_Atomic slots;
    size_t count;
};

/* NULL stands for "". */
uint64_t lap_index_hash(const char *const *texts, size_t count);
struct lap_key *lap_index_find(const struct lap_index *index, uint64_t hash, const char *const *texts,
                               size_t count);

/* It needs the lock. False if memory ran out. */
bool lap_index_add(struct lap_index *index, struct lap_key *key);

/* Not the items. */
void lap_index_free(struct lap_index *index);

/* The list and its strings in one block, for the caller to free; NULL if memory ran out. */
char **lap_texts_copy(const char *const *texts, size_t count);
