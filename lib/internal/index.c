#include "internal/index.h"

#include <stdlib.h>
#include <string.h>

struct lap_slots {
    struct lap_slots *outgrown; /* which a reader may still be using */
    size_t mask;
    struct lap_key *_Atomic keys[];
};

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t lap_index_hash(const char *const *texts, size_t count)
{
    /* An address, which differs from run to run, keeps label values from being chosen to collide. */
    static const char seed;
    uint64_t hash = (uintptr_t)&seed;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 1;
        for (const char *at = or_empty(texts[i]); *at; at++) {
            word = word << 8 | (unsigned char)*at;
            if (word >> 56) {
                hash = mix(hash, word);
                word = 1;
            }
        }
        hash = mix(hash, word);
    }
    return hash;
}

static bool has_texts(const struct lap_key *key, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(key->texts[i], or_empty(texts[i])) != 0)
            return false;
    }
    return true;
}

struct lap_key *lap_index_find(const struct lap_index *index, uint64_t hash, const char *const *texts,
                               size_t count)
{
    struct lap_slots *slots = atomic_load_explicit(&index->slots, memory_order_acquire);
    for (uint64_t i = hash; slots; i++) {
        struct lap_key *key = atomic_load_explicit(&slots->keys[i & slots->mask], memory_order_acquire);
        if (!key || (key->hash == hash && has_texts(key, texts, count)))
            return key;
    }
    return NULL;
}

static void place(struct lap_slots *slots, struct lap_key *key)
{
    uint64_t i = key->hash;
    while (slots->keys[i & slots->mask])
        i++;
    slots->keys[i & slots->mask] = key;
}

bool lap_index_add(struct lap_index *index, struct lap_key *key)
{
    struct lap_slots *slots = index->slots;
    if (!slots || 2 * index->count > slots->mask) {
        size_t size = slots ? 2 * (slots->mask + 1) : 4;
        struct lap_slots *grown = calloc(1, sizeof *grown + size * sizeof *grown->keys);
        if (!grown)
            return false;
        grown->outgrown = slots;
        grown->mask = size - 1;
        for (size_t i = 0; slots && i <= slots->mask; i++) {
            if (slots->keys[i])
                place(grown, slots->keys[i]);
        }
        index->slots = slots = grown;
    }
    place(slots, key);
    index->count++;
    return true;
}

void lap_index_free(struct lap_index *index)
{
    for (struct lap_slots *slots = index->slots, *next; slots; slots = next) {
        next = slots->outgrown;
        free(slots);
    }
}

char **lap_texts_copy(const char *const *texts, size_t count)
{
    size_t size = (count + 1) * sizeof *texts;
    for (size_t i = 0; i < count; i++)
        size += strlen(or_empty(texts[i])) + 1;
    char **copy = (char **)malloc(size);
    if (!copy)
        return NULL;
    char *next = (char *)(copy + count + 1);
    for (size_t i = 0; i < count; i++)
        next = stpcpy(copy[i] = next, or_empty(texts[i])) + 1;
    copy[count] = NULL;
    return copy;
}
