#include "base/array.h"

#include "base/platform.h"

#include <stdint.h>
#include <string.h>

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = MAX(wanted, *capacity + *capacity / 2 + 2);
    size_t size = 0;
    if (__builtin_mul_overflow(grown, item_size, &size))
        return NULL;
    size = platform_fill_huge_pages(size);
    items = realloc(items, size);
    if (!items)
        return NULL;
    *capacity = size / item_size;
    platform_ask_for_huge_pages(items, size);
    return items;
}

void array_zero(void *items, size_t *count, size_t wanted, size_t item_size)
{
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
}
