#include "base/id_map.h"

static uint32_t *slot_of(struct id_map *map, uint64_t slot)
{
    if (slot < ID_MAP_SMALL) {
        array_extend(&map->small, slot + 1);
        return &map->small.items[slot];
    }
    uint64_t key = slot / ID_MAP_PAGE + 1;
    if (key != map->recent_key) {
        map->recent_key = key;
        map->recent_page = pool_intern(&map->page_keys, &key, sizeof key);
        array_extend(&map->pages, (size_t)map->recent_page + 1);
    }
    return &map->pages.items[map->recent_page].ids[slot % ID_MAP_PAGE];
}

uint32_t id_map_add_slowly(struct id_map *map, int64_t number)
{
    uint32_t *id = slot_of(map, (uint64_t)number + 1);
    if (*id == 0) {
        array_push(&map->numbers, number);
        *id = id_map_count(map);
    }
    return *id - 1;
}

void id_map_free(struct id_map *map)
{
    array_free(&map->small);
    array_free(&map->pages);
    array_free(&map->numbers);
    pool_free(&map->page_keys);
    map->recent_key = 0;
}
