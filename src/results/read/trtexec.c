/* TensorRT's trtexec: --exportTimes and --exportProfile. */
#include "io/decimal.h"
#include "io/json/streamed_json.h"
#include "results/read/from_json.h"
#include "results/read/names.h"

#define SECONDS_PER_MS 1e-3

static enum likeness trtexec_sniff(struct slice head)
{
    if (from_json_has_array(head, "averageMs", "name") || from_json_has_array(head, "latencyMs", "computeMs"))
        return CERTAIN;
    return UNLIKE;
}

enum key { KEY_NAME = 1, KEY_AVERAGE, KEY_LATENCY, KEY_COMPUTE, KEY_TO_DEVICE, KEY_TO_HOST, KEY_COUNT };
static const char *const key_names[] = {
    [KEY_NAME] = "name",         [KEY_AVERAGE] = "averageMs", [KEY_LATENCY] = "latencyMs",
    [KEY_COMPUTE] = "computeMs", [KEY_TO_DEVICE] = "h2dMs",   [KEY_TO_HOST] = "d2hMs"};

static double seconds_of(struct json_text milliseconds)
{
    struct slice raw = milliseconds.raw;
    if (raw.size == 0)
        return NAN;
    const char *rest = NULL;
    double number = decimal_parse(raw.bytes, &rest);
    return rest == raw.bytes + raw.size ? number * SECONDS_PER_MS : NAN;
}

static void read_times(struct results *results, struct json *json, struct json_keys *keys)
{
    struct benchmark *benchmark = results_benchmark(results, "inference");
    struct json_text texts[KEY_COUNT];
    while (json_next_record(json, keys, texts)) {
        for (enum key key = KEY_LATENCY; key < KEY_COUNT; key++)
            results_add_sample(results, benchmark,
                               SECONDS(key_names[key], key <= KEY_COMPUTE ? METRIC_MAIN : 0),
                               seconds_of(texts[key]));
    }
}

/* Fusion renames layers between builds, so the total is the row that always compares. */
static void read_profile(struct results *results, struct json *json, struct json_keys *keys)
{
    struct metric average = SECONDS(key_names[KEY_AVERAGE], METRIC_MAIN);
    struct benchmark *total = results_distinct_benchmark(results, "total of all layers");
    double sum = 0;
    buffer scratch = {0};
    buffer name = {0};
    struct json_text texts[KEY_COUNT];
    while (json_next_record(json, keys, texts)) {
        if (!texts[KEY_NAME].raw.bytes)
            continue;
        struct slice decoded = json_decode(texts[KEY_NAME], &scratch);
        name.count = 0;
        buffer_append(&name, decoded.bytes, decoded.size);
        double seconds = seconds_of(texts[KEY_AVERAGE]);
        results_add_sample(results, results_distinct_benchmark(results, buffer_text(&name)), average,
                           seconds);
        sum += seconds;
    }
    results_add_sample(results, total, average, sum);
    array_free(&name);
    array_free(&scratch);
}

static bool trtexec_read(struct slice document, const struct source *source, struct results *results,
                         struct error *err)
{
    (void)err;
    results_set_suite_from_path(results, source->relative_path);
    struct json_keys keys = JSON_KEYS(key_names);
    struct json json;
    json_start(&json, document.bytes, document.bytes + document.size, 1);
    if (from_json_has_array(document, "averageMs", "name"))
        read_profile(results, &json, &keys);
    else
        read_times(results, &json, &keys);
    json_keys_free(&keys);
    return true;
}

const struct results_reader trtexec_reader = {{"trtexec", trtexec_sniff}, .walk_document = trtexec_read};
