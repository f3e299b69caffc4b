/* Gives each distinct integer a dense id, in order of first appearance. Files mostly count things off one by
 * one, so neighbours share a page, and small numbers are found without hashing. A zeroed map is empty. */
#pragma once

#include "base/pool.h"

enum { ID_MAP_SMALL = 1 << 12, ID_MAP_PAGE = 64 };

struct id_map {
    ARRAY(uint32_t) small; /* by number + 1. As in a page, the id + 1, or 0 */
    ARRAY(struct id_page { uint32_t ids[ID_MAP_PAGE]; }) pages;
    struct pool page_keys;
    uint64_t recent_key; /* plus 1 */
    uint32_t recent_page;
    ARRAY(int64_t) numbers; /* by id */
};

uint32_t id_map_add_slowly(struct id_map *map, int64_t number);

static inline uint32_t id_map_add(struct id_map *map, int64_t number)
{
    uint64_t slot = (uint64_t)number + 1;
    return slot < map->small.count && map->small.items[slot] ? map->small.items[slot] - 1
                                                             : id_map_add_slowly(map, number);
}

static inline int64_t id_map_number(const struct id_map *map, uint32_t id)
{
    return map->numbers.items[id];
}

static inline uint32_t id_map_count(const struct id_map *map)
{
    return (uint32_t)map->numbers.count;
}

void id_map_free(struct id_map *map);
