#include "base/text.h"
#include "unit.h"

#include <laptime/metric_table.h>

#include <math.h>

static lap_metric_table *three_entries(void)
{
    lap_metric_table *table = lap_metric_table_new();
    assert_int_equal(lap_metric_table_add(table, "add", "a", NULL, 0.5), LAP_OK);
    assert_int_equal(lap_metric_table_add(table, "dot one", "d1", "dot", 6000), LAP_OK);
    assert_int_equal(lap_metric_table_add(table, "dot\ntwo", "d2", "dot", 3000), LAP_OK);
    return table;
}

static void assert_report_has(lap_metric_table *table, double total, const char *part)
{
    char *report = NULL;
    assert_int_equal(lap_metric_table_report(table, total, &report), LAP_OK);
    if (!strstr(report, part))
        fail_msg("no \"%s\" in %s", part, report);
    free(report);
}

static void collect(void *context, const char *line)
{
    assert_null(strchr(line, '\n'));
    buffer_printf(context, "%s\n", line);
}

TEST(the_string_and_the_log_hold_the_same_report)
{
    static const char expected[] = "\n********** cycles report **********\n"
                                   "There are 10,000 cycles in total.\n"
                                   "There are 1,000 cycles (10.00%) not accounted for by the data.\n"
                                   "There are 3 ops.\n"
                                   "\n********** categories table for cycles **********\n\n"
                                   "  9,000 (90.00% Σ100.00%)   dot (2 ops)\n"
                                   "                              * 60.00% d1\n"
                                   "                              * 30.00% d2\n"
                                   "      0 ( 0.00% Σ100.00%)   ... (1 more categories)\n"
                                   "\n********** ops table for cycles **********\n\n"
                                   "  6,000 (60.00% Σ70.00%)   dot one\n"
                                   "  3,000 (30.00% Σ100.00%)   dot\\ntwo\n"
                                   "      0 ( 0.00% Σ100.00%)   ... (1 more ops)\n\n";
    lap_metric_table *table = lap_metric_table_new();
    lap_metric_table_add(table, "add", "a", NULL, 0.125);
    lap_metric_table_add(table, "dot one", "d1", "dot", 6000);
    lap_metric_table_add(table, "dot\ntwo", "d2", "dot", 3000);
    assert_int_equal(lap_metric_table_set_names(table, "cycles", "ops"), LAP_OK);
    buffer log = {0};
    assert_int_equal(lap_metric_table_log(table, 10000, collect, &log), LAP_OK);
    assert_string_equal(buffer_text(&log), expected);
    assert_report_has(table, 10000, expected);
    array_free(&log);
    lap_metric_table_free(table);
}

TEST(limits_can_be_set_or_lifted)
{
    lap_metric_table *table = three_entries();
    assert_int_equal(lap_metric_table_set_limits(table, 1, 0, 0.99), LAP_OK);
    assert_report_has(table, 10000, "* ... (2 more entries)\n");
    assert_report_has(table, 10000, "dot one\n  3,001 (30.00% Σ100.00%)   ... (2 more entries)\n");
    lap_metric_table_set_show(table, LAP_METRIC_SHOW_CATEGORIES | LAP_METRIC_SHOW_ALL_ROWS);
    assert_report_has(table, 10000, "      1 ( 0.01% Σ100.00%)   [no category] (1 entries)\n");
    lap_metric_table_free(table);
}

TEST(odd_totals_give_plain_figures)
{
    lap_metric_table *table = three_entries();
    assert_report_has(table, 0, "There are -9,001 units ( 0.00%) not");
    assert_report_has(table, 1e9, "6,000 ( 0.00% Σ100.00%)   dot one\n");
    assert_report_has(table, 9000.4999999, "There are 0 units ( 0.00%) not");
    assert_report_has(table, 1e20, "100,000,000,000,000,000,000 units in total");
    lap_metric_table_free(table);
}

TEST(bad_arguments_are_error_values)
{
    lap_metric_table *table = three_entries();
    char *report = NULL;
    assert_int_equal(lap_metric_table_add(table, "x", "x", "x", NAN), LAP_ERROR_ARGUMENT);
    assert_int_equal(lap_metric_table_set_limits(table, 0, 5, 0.99), LAP_ERROR_ARGUMENT);
    assert_int_equal(lap_metric_table_report(table, INFINITY, &report), LAP_ERROR_ARGUMENT);
    assert_null(report);
    assert_report_has(table, 10000, "There are 3 entries.");
    lap_metric_table_free(table);
}

RUN_TESTS(CASE(the_string_and_the_log_hold_the_same_report), CASE(limits_can_be_set_or_lifted),
          CASE(odd_totals_give_plain_figures), CASE(bad_arguments_are_error_values))
