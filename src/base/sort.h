/* A stable merge sort that is linear on items nearly in order, as events in a file are. It is inlined, and
 * its comparison with it, so wrap it once for each type. */
#pragma once

#include "base/text.h"

/* Whether `a` must come strictly before `b`. */
typedef bool sort_precedes(const void *a, const void *b);

enum { SORT_RUN = 16, SORT_LARGEST_ITEM = 64 };

#define SORT_INLINE static inline __attribute__((always_inline))

SORT_INLINE void sort_by_insertion(char *items, size_t count, size_t size, sort_precedes *precedes)
{
    for (char *item = items + size; item < items + count * size; item += size) {
        if (!precedes(item, item - size))
            continue;
        _Alignas(max_align_t) char moved[SORT_LARGEST_ITEM];
        memcpy(moved, item, size);
        char *place = item;
        for (; place > items && precedes(moved, place - size); place -= size)
            memcpy(place, place - size, size);
        memcpy(place, moved, size);
    }
}

/* Only the part of the left half that overlaps the right is moved. */
SORT_INLINE void sort_merge(char *first, char *right, const char *end, size_t size, sort_precedes *precedes,
                            buffer *scratch)
{
    char *out = right;
    while (out > first && precedes(right, out - size))
        out -= size;
    size_t left_bytes = (size_t)(right - out);
    if (left_bytes == 0)
        return;
    array_reserve(scratch, left_bytes);
    memcpy(scratch->items, out, left_bytes);
    for (char *left = scratch->items; left < scratch->items + left_bytes; out += size) {
        char **taken = right < end && precedes(right, left) ? &right : &left;
        memcpy(out, *taken, size);
        *taken += size;
    }
}

/* For items that are in order within each `run` of them. */
SORT_INLINE void sort_merge_runs(void *items, size_t count, size_t size, sort_precedes *precedes, size_t run)
{
    char *bytes = items;
    buffer scratch = {0};
    for (; run < count; run *= 2) {
        for (size_t first = 0; first + run < count; first += 2 * run)
            sort_merge(bytes + first * size, bytes + (first + run) * size,
                       bytes + MIN(first + 2 * run, count) * size, size, precedes, &scratch);
    }
    array_free(&scratch);
}

/* An item may have at most SORT_LARGEST_ITEM bytes. */
SORT_INLINE void sort_stably(void *items, size_t count, size_t size, sort_precedes *precedes)
{
    for (size_t first = 0; first < count; first += SORT_RUN)
        sort_by_insertion((char *)items + first * size, MIN(SORT_RUN, count - first), size, precedes);
    sort_merge_runs(items, count, size, precedes, SORT_RUN);
}
