/* Nsight Compute's CSV. It gives each launch's duration and no start, so the launches become aggregates. The
 * details page has a row for each launch and metric, and the raw page a row of units and then one for each
 * launch. --print-summary has a row for each kernel and metric, with the launches' count and average. */
#include "io/csv/streamed_csv.h"
#include "trace/read/reader.h"

#include "base/units.h"
#include <math.h>

#define EXACT_METRIC "gpu__time_duration.sum"

/* Where a launch's duration came from, from the worst. */
enum source { FROM_NOTHING, FROM_SECTION, FROM_METRIC };

/* Or all the launches of one row of a summary. */
struct launch {
    int64_t dur_ns;
    int64_t count;
    uint32_t name;
    enum source source;
};

struct reader {
    struct streamed_csv csv;
    struct trace *trace;
    int id, kernel, metric, unit, value, device_name; /* columns */
    bool is_summary; /* then `id` is the column of counts, and the cells before it tell kernels apart */
    buffer key;
    double raw_unit_ns; /* of the raw page's column; or 0 */
    int64_t part;       /* headers so far: files may be appended */
    struct pool keys;
    ARRAY(struct launch) launches;
};

static struct slice find_header(struct slice head)
{
    return streamed_csv_find_header(head, "Process ID", "Kernel Name");
}

static enum likeness ncu_sniff(struct slice head)
{
    struct slice header = find_header(head);
    bool starts_with_id = slice_starts_with(header, "\"ID\"") || slice_starts_with(header, "ID");
    bool has_metrics =
        streamed_csv_header_has(header, "Metric Name") || streamed_csv_header_has(header, EXACT_METRIC);
    return starts_with_id || (has_metrics && !slice_contains(header, "{")) ? CERTAIN : UNLIKE;
}

static void find_columns(struct reader *reader)
{
    const struct streamed_csv *csv = &reader->csv;
    reader->id = streamed_csv_column(csv, "ID");
    reader->kernel = streamed_csv_column(csv, "Kernel Name");
    reader->metric = streamed_csv_column(csv, "Metric Name");
    reader->unit = streamed_csv_column(csv, "Metric Unit");
    reader->device_name = streamed_csv_column(csv, "device__attribute_display_name");
    reader->value =
        streamed_csv_column(csv, reader->metric == STREAMED_CSV_NO_COLUMN ? EXACT_METRIC : "Metric Value");
    reader->is_summary = reader->id == STREAMED_CSV_NO_COLUMN;
    if (reader->is_summary) {
        reader->id = streamed_csv_column(csv, "Invocations");
        reader->value = streamed_csv_column(csv, "Average");
    }
    reader->part++;
}

/* ncu writes numbers in the user's locale, with two or six decimals, or none for nanoseconds. So three digits
 * after the last separator are thousands, unless a spreadsheet has dropped zeros after its decimal mark. */
static double number_of(struct slice text, char decimal_mark, bool is_whole)
{
    char digits[64];
    size_t size = 0;
    size_t last_mark = SIZE_MAX;
    for (size_t i = 0; i < text.size; i++)
        last_mark = text.bytes[i] == ',' || text.bytes[i] == '.' ? i : last_mark;
    if (last_mark != SIZE_MAX && text.size - last_mark == strlen(",000") &&
        (is_whole || text.bytes[last_mark] != decimal_mark))
        last_mark = SIZE_MAX;
    for (size_t i = 0; i < text.size && size + 1 < sizeof digits; i++) {
        char c = text.bytes[i];
        if (i == last_mark)
            digits[size++] = '.';
        else if (is_digit(c) || is_letter(c) || c == '+' || c == '-')
            digits[size++] = c;
    }
    digits[size] = '\0';
    char *end = NULL;
    double number = strtod(digits, &end);
    return size && !*end ? number : NAN;
}

static enum source source_of_row(const struct reader *reader)
{
    struct slice metric = streamed_csv_cell(&reader->csv, reader->metric);
    if (reader->metric == STREAMED_CSV_NO_COLUMN || slice_is(metric, EXACT_METRIC))
        return FROM_METRIC;
    bool is_duration = slice_is(metric, "Duration") || slice_starts_with(metric, "gpu__time_duration.");
    return is_duration ? FROM_SECTION : FROM_NOTHING;
}

static struct launch *launch_of_row(struct reader *reader)
{
    const struct streamed_csv *csv = &reader->csv;
    struct trace *trace = reader->trace;
    reader->key.count = 0;
    buffer_append(&reader->key, (const char *)&reader->part, sizeof reader->part);
    for (int column = reader->is_summary ? 0 : reader->id; column <= reader->id; column++) {
        struct slice cell = streamed_csv_cell(csv, column);
        buffer_append(&reader->key, cell.bytes, cell.size);
        buffer_append(&reader->key, "\n", 1);
    }
    uint32_t index = pool_intern(&reader->keys, reader->key.items, reader->key.count);
    if (index == reader->launches.count) {
        array_push(&reader->launches,
                   (struct launch){.name = trace_intern_raw(trace, streamed_csv_cell(csv, reader->kernel))});
        trace->facts[FACT_DEVICE] = trace_intern_raw(trace, streamed_csv_cell(csv, reader->device_name));
    }
    return &reader->launches.items[index];
}

static void add_row(struct reader *reader)
{
    const struct streamed_csv *csv = &reader->csv;
    struct launch *launch = launch_of_row(reader);
    enum source source = source_of_row(reader);
    if (source <= launch->source)
        return;
    double unit_ns = reader->raw_unit_ns;
    if (reader->metric != STREAMED_CSV_NO_COLUMN)
        unit_ns = ns_in(streamed_csv_cell(csv, reader->unit));
    char mark = csv->split.delimiter == ';' ? ',' : '.';
    double count = reader->is_summary ? number_of(streamed_csv_cell(csv, reader->id), mark, true) : 1;
    double ns = count * unit_ns * number_of(streamed_csv_cell(csv, reader->value), mark, unit_ns == 1);
    if (unit_ns > 0 && ns >= 0 && count >= 1 && fmax(ns, count) < (double)TRACE_MAX_DURATION_NS)
        *launch = (struct launch){llround(ns), llround(count), launch->name, source};
}

/* The program's own output, and ncu's, may stand between the rows. */
static void read_rows(struct reader *reader)
{
    struct streamed_csv *csv = &reader->csv;
    while (streamed_csv_next(csv)) {
        struct slice id = streamed_csv_cell(csv, reader->id);
        bool is_cut = csv->is_unfinished && (int)csv->split.cells.count <= reader->value;
        if (is_cut && id.size && is_digit(id.bytes[0]))
            damage_note(&reader->trace->damage, DAMAGE_CUT, csv->offset);
        else if (slice_is(id, "ID") || slice_is(id, "Invocations"))
            find_columns(reader);
        else if (id.size == 0)
            reader->raw_unit_ns = ns_in(streamed_csv_cell(csv, reader->value));
        else if (is_digit(id.bytes[0]) && csv->split.cells.count > (size_t)reader->kernel)
            add_row(reader);
    }
}

static bool add_aggregates(struct reader *reader, const char *path, struct error *err)
{
    struct trace *trace = reader->trace;
    uint32_t category = trace_intern_text(trace, "kernel");
    array_for_each (launch, &reader->launches) {
        if (launch->source == FROM_NOTHING)
            damage_note(&trace->damage, DAMAGE_BAD_TIME, NO_VALUE);
        else
            array_push(&trace->aggregates,
                       (struct aggregate){trace_op(trace, (struct op){launch->name, category}), LAYER_DEVICE,
                                          launch->count, launch->dur_ns});
    }
    if (trace->aggregates.count == 0)
        return error_set(err, "Nsight Compute's CSV, but it has no kernel's duration; collect it with: "
                              "ncu --csv --metrics " EXACT_METRIC);
    trace_warn(
        trace,
        "%s: by default Nsight Compute replays each kernel alone, with flushed caches and fixed clocks, so "
        "these are not the times of a real run",
        path);
    return true;
}

static bool ncu_read(struct stream *stream, struct trace *trace, struct error *err)
{
    struct reader reader = {{stream, err}, trace};
    trace->producer = PRODUCER_NSIGHT_COMPUTE;
    bool ok = streamed_csv_start(&reader.csv, find_header(stream_window(stream)));
    if (ok) {
        find_columns(&reader);
        read_rows(&reader);
        reader_note_ending(stream, &trace->damage);
        ok = !reader.csv.has_failed && add_aggregates(&reader, stream->path, err);
    }
    array_free(&reader.csv.split.cells);
    array_free(&reader.launches);
    array_free(&reader.key);
    pool_free(&reader.keys);
    return ok;
}

const struct trace_reader ncu_reader = {{"ncu", ncu_sniff}, ncu_read};
