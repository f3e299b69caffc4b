/* One reader for each benchmark harness. docs/harnesses.md says what each takes from its file.
 * A JSON format reads one document, which is one run unless it says otherwise. */
#pragma once

#include "io/json_tree.h"
#include "read/formats.h"

format_sniffer nvbench_sniff, gbench_sniff, hyperfine_sniff, pytest_benchmark_sniff, jmh_sniff,
    llama_bench_sniff, trtexec_sniff, vllm_sniff, go_sniff, criterion_sniff, mlperf_sniff,
    perf_analyzer_sniff, levels_json_sniff, levels_csv_sniff, plain_csv_sniff;

document_reader nvbench_read, gbench_read, hyperfine_read, pytest_benchmark_read, jmh_read, llama_bench_read,
    trtexec_read, vllm_read, levels_json_read;

text_reader go_read, criterion_read, mlperf_read, perf_analyzer_read, levels_csv_read, plain_csv_read;

#define SECONDS(name, flags) ((struct metric){name, "s", flags})
#define PER_SECOND(name, flags) ((struct metric){name, "1/s", METRIC_HIGHER_IS_BETTER | (flags)})

/* Notes the members of `object` that `fields` names, separated by spaces. */
void readers_note_fields(struct results *results, json_object *object, const char *fields);

/* Adds each number of `array`, times `scale`. Returns how many elements it has. */
size_t readers_add_samples(struct results *results, struct benchmark *benchmark, struct metric metric,
                           json_object *array, double scale);

/* The text of a member that must be there. NULL on error. */
const char *readers_require(json_object *object, const char *key, struct error *err);

/* Adds the members of `object` as parameters, unless the benchmark has some. */
void readers_add_parameters(struct results *results, struct benchmark *benchmark, json_object *object);
