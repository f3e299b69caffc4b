#include "base/pool.h"
#include "unit.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

TEST(names_made_to_collide_spread_over_the_table)
{
    enum { COUNT = 2000, SLOTS = 4096 };
    struct pool pool = {0};
    for (uint64_t name = 0; pool_count(&pool) < COUNT; name++) {
        if (XXH3_64bits(&name, sizeof name) % SLOTS == 0)
            pool_intern(&pool, &name, sizeof name);
    }
    size_t longest = 0;
    for (size_t slot = 0, run = 0; slot < pool.slot_count; slot++) {
        run = pool.slots[slot] ? run + 1 : 0;
        longest = MAX(longest, run);
    }
    assert_int_equal(pool.slot_count, SLOTS);
    assert_in_range(longest, 1, COUNT / 10);
    pool_free(&pool);
}

/* So many names give some fifty pairs with one 32-bit hash. */
TEST(names_with_one_hash_stay_apart)
{
    enum { COUNT = 700000 };
    struct pool pool = {0};
    for (uint64_t name = 0; name < COUNT; name++)
        assert_int_equal(pool_intern(&pool, &name, sizeof name), name);
    for (uint64_t name = 0; name < COUNT; name++)
        assert_int_equal(pool_find(&pool, &name, sizeof name), name);
    pool_free(&pool);
}

RUN_TESTS(CASE(names_made_to_collide_spread_over_the_table), CASE(names_with_one_hash_stay_apart))
