/* Gives each distinct integer a dense id, in order of first appearance. Files mostly number things from 0 or
 * 1, and such numbers are found without hashing. A zeroed map is empty. */
#pragma once

#include "base/pool.h"

enum { ID_MAP_SMALL = 1 << 12 };

struct id_map {
    ARRAY(uint32_t) small; /* by number + 1: the id + 1, or 0 */
    struct pool numbers;
};

uint32_t id_map_add_slowly(struct id_map *map, int64_t number);

static inline uint32_t id_map_add(struct id_map *map, int64_t number)
{
    uint64_t slot = (uint64_t)number + 1;
    return slot < map->small.count && map->small.items[slot] ? map->small.items[slot] - 1
                                                             : id_map_add_slowly(map, number);
}

int64_t id_map_number(const struct id_map *map, uint32_t id);

static inline uint32_t id_map_count(const struct id_map *map)
{
    return pool_count(&map->numbers);
}

void id_map_free(struct id_map *map);
