#include "base/id_map.h"

#include <string.h>

uint32_t id_map_add_slowly(struct id_map *map, int64_t number)
{
    uint32_t id = pool_intern(&map->numbers, &number, sizeof number);
    uint64_t slot = (uint64_t)number + 1;
    if (slot < ID_MAP_SMALL) {
        array_extend(&map->small, slot + 1);
        map->small.items[slot] = id + 1;
    }
    return id;
}

int64_t id_map_number(const struct id_map *map, uint32_t id)
{
    int64_t number = 0;
    memcpy(&number, pool_text(&map->numbers, id), sizeof number);
    return number;
}

void id_map_free(struct id_map *map)
{
    array_free(&map->small);
    pool_free(&map->numbers);
}
