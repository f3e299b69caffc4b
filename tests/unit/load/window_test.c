#include "load/window.h"
#include "unit.h"

static const struct load_plan plan = {.batch_size = 1, .percentile = 37};

static void add(struct window *window, int64_t latency_ns)
{
    array_push(&window->latencies_ns, latency_ns);
    window->sums.latency_ns += (double)latency_ns;
}

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

TEST(percentiles_are_those_of_a_sort)
{
    uint64_t seed = 1;
    for (size_t count = 1; count < 400; count++) {
        struct window window = {0};
        struct load_level level = {0};
        uint64_t bound = count % 2 ? 5 : 1000000;
        for (size_t i = 0; i < count; i++)
            add(&window, (int64_t)random_below(&seed, bound));
        window_summarize(&window, &plan, &level);
        array_sort(&window.latencies_ns, by_value);
        assert_int_equal(level.percentile_count, 5);
        for (const struct percentile *found = level.percentiles; found < level.percentiles + 5; found++) {
            size_t rank = (size_t)((double)found->percent * (double)(count - 1) / 100 + 0.5);
            assert_int64_equal(found->ns, window.latencies_ns.items[rank]);
        }
        assert_int64_equal(level.min_ns, window.latencies_ns.items[0]);
        assert_int64_equal(level.max_ns, *array_last(&window.latencies_ns));
        array_free(&window.latencies_ns);
    }
}

TEST(the_deviation_neither_wraps_nor_divides_by_zero)
{
    struct window window = {0};
    add(&window, 2000000000);
    assert_int64_equal(window_deviation_ns(&window), 0);
    for (int i = 0; i < 10000; i++)
        add(&window, i % 2 ? 1000000000 : 3000000000);
    assert_in_range(window_deviation_ns(&window), 999999999, 1000000000);
    array_free(&window.latencies_ns);
}

RUN_TESTS(CASE(percentiles_are_those_of_a_sort), CASE(the_deviation_neither_wraps_nor_divides_by_zero))
