#include "unit.h"

#include <laptime/saved_model.h>

#include <stdlib.h>
#include <string.h>

TEST(has_tensorflows_names_and_buckets)
{
    lap_registry *registry = lap_registry_new();
    lap_model_metrics *metrics = NULL;
    assert_int_equal(lap_model_metrics_new(registry, &metrics), LAP_OK);
    lap_counter_add(lap_checkpoint_size(metrics, "checkpoint_v2", 100), 1);
    lap_histogram_summary durations =
        lap_histogram_value(lap_checkpoint_read_durations(metrics, "saver_v1"), NULL);
    assert_true(durations.bound_count == 41 && durations.bounds[0] == 1000 &&
                durations.bounds[40] == 11057332320.940014);

    char *text = NULL;
    size_t families = 0;
    assert_int_equal(lap_registry_render(registry, LAP_PROMETHEUS_TEXT, &text, NULL), LAP_OK);
    for (const char *at = text; (at = strstr(at, "# TYPE :tensorflow:core:")) != NULL; at++)
        families++;
    assert_int_equal(families, 19);
    assert_non_null(strstr(
        text,
        "\n:tensorflow:core:checkpoint:write:checkpoint_size{api_label=\"checkpoint_v2\",filesize=\"100\"} 1\n"));
    assert_non_null(strstr(text, "\n:tensorflow:core:checkpoint:sharding:callback_duration{} 0\n"));
    free(text);
    lap_model_metrics_free(metrics);
    lap_registry_free(registry);
}

TEST(rounds_file_sizes_with_ties_down)
{
    assert_int_equal(lap_checkpoint_filesize(50999), 0);
    assert_int_equal(lap_checkpoint_filesize(51000), 100);
    assert_int_equal(lap_checkpoint_filesize(150000), 100);
}

TEST(writes_the_fingerprint)
{
    char text[LAP_FINGERPRINT_BYTES];
    assert_string_equal(
        lap_fingerprint_json(&(lap_fingerprint){1, 2, 3, 4, UINT64_MAX}, text),
        "{\n\t\"checkpoint_hash\" : 18446744073709551615,\n\t\"graph_def_program_hash\" : 2,\n"
        "\t\"saved_model_checksum\" : 1,\n\t\"saved_object_graph_hash\" : 4,\n\t\"signature_def_hash\" : 3\n}");
    assert_string_equal(lap_fingerprint_singleprint(&(lap_fingerprint){1, 2, 3, 4, 5}, text), "2/3/4/5");
}

TEST(makes_and_parses_path_and_singleprint)
{
    char *text = NULL;
    const char *singleprint = NULL, *message = NULL;
    size_t length = 0;
    assert_int_equal(lap_path_and_singleprint_make("gs://b/m:1", "1/2/3/4", &text, NULL), LAP_OK);
    assert_int_equal(lap_path_and_singleprint_parse(text, &length, &singleprint, NULL), LAP_OK);
    assert_int_equal(length, strlen("gs://b/m:1"));
    assert_string_equal(singleprint, "1/2/3/4");
    free(text);

    const char *cases[][2] = {
        {"path", "Found no delimeter."}, {":", "Empty path."}, {"path:", "Empty singleprint."}};
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(lap_path_and_singleprint_parse(cases[i][0], &length, &singleprint, &message),
                         LAP_ERROR_ARGUMENT);
        assert_string_equal(message + strlen("Invalid path_and_singleprint argument. "), cases[i][1]);
    }
    assert_int_equal(lap_path_and_singleprint_make("path", "", &text, &message), LAP_ERROR_ARGUMENT);
    assert_string_equal(message, "Invalid path_and_singleprint argument. Empty singleprint.");
}

RUN_TESTS(CASE(has_tensorflows_names_and_buckets), CASE(rounds_file_sizes_with_ties_down),
          CASE(writes_the_fingerprint), CASE(makes_and_parses_path_and_singleprint))
