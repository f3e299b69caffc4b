#include "stats/samples.h"
#include "stats/timing.h"
#include "unit.h"

#include <math.h>

enum { COUNT = 1000 };

TEST(percentiles_are_within_one_percent_at_every_scale)
{
    uint64_t seed = 3;
    for (int bits = 1; bits < 48; bits++) {
        struct timing halves[2] = {0};
        double exact[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            int64_t ns = (int64_t)random_below(&seed, UINT64_C(1) << bits);
            timing_add(&halves[i % 2], ns, 0);
            exact[i] = (double)ns;
        }
        timing_merge(&halves[0], &halves[1]);
        samples_sort(exact, COUNT);
        for (int percent = 1; percent <= 100; percent++) {
            double expected = exact[percent * COUNT / 100 - 1];
            assert_true(fabs((double)timing_percentile_ns(&halves[0], percent) - expected) <=
                        0.008 * expected);
        }
        timing_free(&halves[0]);
        timing_free(&halves[1]);
    }
}

TEST(few_values_give_exact_percentiles)
{
    struct timing timing = {0};
    timing_add(&timing, 1000003, 0);
    timing_add(&timing, 7000004, 0);
    assert_int64_equal(timing_percentile_ns(&timing, 50), 1000003);
    assert_int64_equal(timing_percentile_ns(&timing, 99), 7000004);
    assert_int64_equal(timing_mean_ns(&timing), 4000004);
    timing_free(&timing);
}

TEST(the_median_by_selection_is_the_median_by_sorting)
{
    uint64_t seed = 5;
    for (size_t count = 1; count < COUNT; count++) {
        double values[COUNT], sorted[COUNT];
        uint64_t distinct = count % 3 ? 1 + random_below(&seed, count) : 1 + count % 4;
        for (size_t i = 0; i < count; i++)
            values[i] = sorted[i] = count % 7 ? (double)random_below(&seed, distinct) : (double)i;
        samples_sort(sorted, count);
        assert_true(samples_median(values, count) == samples_quantile(sorted, count, 0.5));
    }
}

RUN_TESTS(CASE(the_median_by_selection_is_the_median_by_sorting),
          CASE(percentiles_are_within_one_percent_at_every_scale), CASE(few_values_give_exact_percentiles))
