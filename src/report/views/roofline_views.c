#include "report/views/roofline_views.h"

#include "base/units.h"
#include "report/roofline.h"
#include "report/views/work_views.h"

#include <math.h>

enum { MOST_NAMED_DEVICES = 4, MOST_PLOTTED_ROWS = 200 };

/* The calls of one operator with the same shapes and dtype. Their strides and scalars may differ. */
struct row {
    const char *name;
    struct name shapes;
    const char *dtype;
    const char *bound;
    int64_t calls, time_ns, limit_ns, gain_ns;
    struct figure flops, bytes, flops_per_second, bytes_per_second;
    double share_of_limit;

    /* For the chart. */
    const char *label;
    double intensity;
    bool is_matrix;
    enum dtype precision;

    double exact_limit_ns;
    int64_t bound_ns[BOUND_COUNT];
};

#define ROW_COLUMN(field, ...) COLUMN(struct row, field, __VA_ARGS__)

static void add_calls(struct row *row, const struct roofline_row *calls, struct limit limit)
{
    amount_add(&row->calls, calls->work.count);
    amount_add(&row->time_ns, calls->work.ns);
    amount_add(&row->bound_ns[limit.bound], calls->work.ns);
    row->flops.value += (double)calls->flops * (double)calls->work.count;
    bool has_bytes = calls->bytes > 0 || calls->source == COST_STATED;
    row->bytes.value += has_bytes ? (double)calls->bytes * (double)calls->work.count : NAN;
    row->exact_limit_ns += limit.ns * (double)calls->work.count;
}

static struct figure rate_of(struct arena *arena, double amount, int64_t ns, const char *unit)
{
    return amount > 0 ? scaled_figure(arena, amount / (double)ns * NS_PER_SECOND, unit)
                      : (struct figure){NAN};
}

static void finish_row(struct arena *arena, struct row *row)
{
    row->shapes.label = row->shapes.whole ? label_of_shapes(arena, row->shapes.whole) : NULL;
    row->flops = scaled_figure(arena, row->flops.value, "FLOP");
    row->bytes = scaled_figure(arena, row->bytes.value, "B");
    row->flops_per_second = rate_of(arena, row->flops.value, row->time_ns, "FLOP/s");
    row->bytes_per_second = rate_of(arena, row->bytes.value, row->time_ns, "B/s");
    row->share_of_limit = row->exact_limit_ns / (double)row->time_ns;
    row->limit_ns = row->gain_ns = NO_VALUE;
    if (isnan(row->exact_limit_ns))
        return;
    row->limit_ns = llround(fmin(row->exact_limit_ns, 0x1p62));
    row->gain_ns = MAX(row->time_ns - row->limit_ns, 0);
    enum limit_bound longest = 0;
    for (enum limit_bound bound = 0; bound < BOUND_COUNT; bound++)
        longest = row->bound_ns[bound] > row->bound_ns[longest] ? bound : longest;
    row->bound = bound_name(longest);
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int by_gain(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->gain_ns != b->gain_ns)
        return COMPARE(b->gain_ns, a->gain_ns);
    if (a->time_ns != b->time_ns)
        return COMPARE(b->time_ns, a->time_ns);
    int order = strcmp(a->name, b->name);
    order = order ? order : compare_texts(a->shapes.whole, b->shapes.whole);
    return order ? order : COMPARE(a->precision, b->precision);
}

/* Of the layer that is timed, and of one device, or of all if that is NULL. Returns their number. */
static size_t make_rows(struct arena *arena, const struct summary *summary, const char *device,
                        struct row **rows)
{
    const struct breakdowns *breakdowns = &summary->breakdowns;
    struct peak_finder finder = {summary};
    enum layer layer = summary_timed_layer(summary);
    struct pool keys = {0};
    buffer key = {0};
    *rows = arena_new(arena, struct row, breakdowns->roofline.count);
    /* In a fixed order, so that the rounding of sums does not show that of the files. */
    const struct roofline_row *all = breakdowns_rank(arena, breakdowns, roofline, work.ns);
    for_each (calls, all, breakdowns->roofline.count) {
        if (calls->layer != layer || (device && !text_is(device, calls->device)))
            continue;
        const struct peaks *peaks = roofline_peaks(&finder, calls->device);
        enum dtype precision = roofline_precision(calls->source, calls->dtype, peaks);
        key.count = 0;
        buffer_printf(&key, "%d %zu %s%s", precision, strlen(calls->name), calls->name, calls->shapes);
        struct row *row = &(*rows)[pool_intern(&keys, key.items, key.count)];
        if (!row->name)
            *row = (struct row){calls->name,
                                {*calls->shapes ? calls->shapes : NULL},
                                calls->source == COST_STATED ? NULL : dtype_name(precision),
                                .is_matrix = calls->source != COST_OF_STREAMING,
                                .precision = precision};
        add_calls(row, calls, roofline_limit(calls, peaks));
    }
    size_t count = pool_count(&keys);
    pool_free(&keys);
    array_free(&key);
    for_each (row, *rows, count)
        finish_row(arena, row);
    sort_items(*rows, count, sizeof **rows, by_gain);
    return count;
}

/* Where a limit is known, it says more than the rates. */
static struct table *roofline_table(struct arena *arena, const struct row *rows, size_t count)
{
    unsigned rate_flags = count && rows->bound ? COLUMN_DETAIL : 0;
    const struct column columns[] = {
        ROW_COLUMN(name, "operator", UNIT_TEXT, .flags = COLUMN_KEY),
        ROW_COLUMN(shapes, "inputs", UNIT_NAME),
        ROW_COLUMN(dtype, "type", UNIT_TEXT, .expendable = 1),
        ROW_COLUMN(calls, "calls", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 2),
        ROW_COLUMN(time_ns, "time", UNIT_NS, .flags = COLUMN_ADDS),
        ROW_COLUMN(flops, "work", UNIT_FIGURE, .flags = COLUMN_DETAIL),
        ROW_COLUMN(bytes, "traffic", UNIT_FIGURE, .flags = COLUMN_DETAIL),
        ROW_COLUMN(limit_ns, "limit", UNIT_NS, .flags = COLUMN_DETAIL),
        ROW_COLUMN(bound, "bound", UNIT_TEXT),
        ROW_COLUMN(share_of_limit, "of limit", UNIT_SHARE),
        ROW_COLUMN(gain_ns, "to gain", UNIT_NS, .flags = COLUMN_ADDS),
        ROW_COLUMN(flops_per_second, "rate", UNIT_FIGURE, .flags = rate_flags),
        ROW_COLUMN(bytes_per_second, "bandwidth", UNIT_FIGURE, .flags = rate_flags),
    };
    return table_hide_empty(table_of(arena, "roofline", columns, rows, count));
}

/* What the calls on one model of device need. */
struct needs {
    bool precisions[DTYPE_COUNT];
    bool lacks_types;
};

static struct needs needs_of(const struct summary *summary, const char *device, const struct peaks *peaks)
{
    struct needs needs = {0};
    enum layer layer = summary_timed_layer(summary);
    array_for_each (row, &summary->breakdowns.roofline) {
        if (row->layer != layer || !text_is(row->device, device))
            continue;
        needs.precisions[roofline_precision(row->source, row->dtype, peaks)] |=
            row->source != COST_OF_STREAMING;
        needs.lacks_types |= row->bytes == 0 && row->source != COST_STATED;
    }
    return needs;
}

static void say_peaks_of(struct document *document, const struct summary *summary, const char *device)
{
    struct arena *arena = &document->arena;
    struct peak_finder finder = {summary};
    const struct peaks *peaks = roofline_peaks(&finder, device);
    struct needs needs = needs_of(summary, device, peaks);
    buffer known = {0};
    buffer missing = {0};
    for (enum dtype dtype = DTYPE_FP64; dtype <= DTYPE_INT8; dtype++) {
        double peak = peaks->flops_per_second[dtype];
        if (needs.precisions[dtype] && peak > 0)
            buffer_printf(&known, ", %s %s", dtype_name(dtype), scaled_figure(arena, peak, "FLOP/s").label);
        else if (needs.precisions[dtype])
            buffer_printf(&missing, ",%s=...T", dtype_name(dtype));
    }
    if (peaks->bytes_per_second > 0)
        buffer_printf(&known, ", memory %s", scaled_figure(arena, peaks->bytes_per_second, "B/s").label);
    else
        buffer_append_text(&missing, ",bandwidth=...G");
    if (!*device)
        device = summary_has_devices(summary) ? "the device, which the trace does not name" : "the host";
    if (known.count)
        document_go_on(document, TONE_QUIET, "Peaks of %.60s: %s.", device, known.items + strlen(", "));
    if (needs.lacks_types)
        document_go_on(
            document, TONE_QUIET,
            "The trace gives no types, so bytes and limits are unknown. PyTorch's own profiler gives them, with record_shapes=True.");
    else if (missing.count)
        document_go_on(document, TONE_QUIET, "For the limits of %.60s, give --peak %s from its data sheet.",
                       device, missing.items + 1);
    array_free(&known);
    array_free(&missing);
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void say_peaks(struct document *document, const struct summary *summary)
{
    struct pool seen = {0};
    text_list devices = {0};
    enum layer layer = summary_timed_layer(summary);
    array_for_each (row, &summary->breakdowns.roofline) {
        if (row->layer == layer && pool_intern_text(&seen, row->device) == devices.count)
            array_push(&devices, row->device);
    }
    array_sort(&devices, by_text);
    for_each (device, devices.items, MIN(devices.count, MOST_NAMED_DEVICES))
        say_peaks_of(document, summary, *device);
    array_free(&devices);
    pool_free(&seen);
}

/* Over what the overview covers, since work that was launched before the recording can have no operator. */
static void say_coverage(struct document *document, const struct summary *summary, bool has_limits)
{
    enum layer layer = summary_timed_layer(summary);
    int64_t known_ns = 0;
    int64_t all_ns = 0;
    array_for_each (row, &summary->breakdowns.roofline)
        amount_add(&known_ns, row->layer == layer ? row->work.covered_ns : 0);
    array_for_each (module, &summary->breakdowns.modules)
        amount_add(&all_ns, module->layer == layer ? module->work.covered_ns : 0);
    if (all_ns)
        document_go_on(document, TONE_QUIET, "The cost is known for %.0f%% of the %s time.%s",
                       100 * fmin(fraction_of(known_ns, all_ns), 1),
                       layer == LAYER_DEVICE ? "device's" : "operators'",
                       has_limits ? " No kernel reaches its limit, so a gain is an upper bound." : "");
}

static void say_what_to_record(struct document *document, const struct summary *summary)
{
    bool is_xla = summary->recordings.count && summary_first_described(summary)->producer == PRODUCER_XLA;
    document_go_on(
        document, TONE_QUIET, "%s",
        is_xla
            ? "XLA states FLOPs and bytes only in the XPlane of a TPU."
            : "This needs PyTorch's operators with their shapes: record with record_shapes=True, and without CUDA graphs.");
}

static void warn_of_host_calls(struct document *document, const struct summary *summary)
{
    size_t count = summary_has_devices(summary) ? summary_count_without_devices(summary) : 0;
    if (count)
        document_warn(document, "the roofline leaves out %zu trace%s without %s work", count, plural(count),
                      summary_device_word(summary));
}

void roofline_view_add(struct document *document, const struct summary *summary,
                       const struct view_options *options)
{
    struct row *rows = NULL;
    size_t count = make_rows(&document->arena, summary, NULL, &rows);
    view_add_table(document, roofline_table(&document->arena, rows, count),
                   "Calls against the device's limit", options);
    if (!options->is_for_people)
        return;
    warn_of_host_calls(document, summary);
    if (count) {
        say_peaks(document, summary);
        say_coverage(document, summary, rows->bound != NULL);
    } else {
        say_what_to_record(document, summary);
    }
}

struct step_row {
    const char *file;
    int64_t step, time_ns;
    struct figure flops, flops_per_second;
    double mfu;
};

static struct table *mfu_table(struct arena *arena, const struct summary *summary)
{
    static const struct column columns[] = {
        COLUMN(struct step_row, file, "file", UNIT_TEXT, .flags = COLUMN_KEY),
        COLUMN(struct step_row, step, "step", UNIT_ID),
        COLUMN(struct step_row, time_ns, "step time", UNIT_NS),
        COLUMN(struct step_row, flops, "work", UNIT_FIGURE),
        COLUMN(struct step_row, flops_per_second, "rate", UNIT_FIGURE),
        COLUMN(struct step_row, mfu, "MFU", UNIT_SHARE),
    };
    size_t count = 0;
    array_for_each (recording, &summary->recordings)
        count += recording->step_flops.count;
    struct step_row *rows = arena_new(arena, struct step_row, count), *row = rows;
    struct peak_finder finder = {summary};
    array_for_each (recording, &summary->recordings) {
        utilization_list steps = {0};
        roofline_list_steps(&finder, recording, &steps);
        array_for_each (each, &steps)
            *row++ = (struct step_row){recording->file,
                                       each->step->number,
                                       each->step->step_ns,
                                       scaled_figure(arena, each->flops, "FLOP"),
                                       rate_of(arena, each->flops, each->step->step_ns, "FLOP/s"),
                                       each->mfu};
        array_free(&steps);
    }
    struct table *table = table_of(arena, "mfu", columns, rows, (size_t)(row - rows));
    if (summary->recordings.count == 1)
        table->columns[0].flags |= COLUMN_DETAIL;
    return table_hide_empty(table);
}

void mfu_view_add(struct document *document, const struct summary *summary,
                  const struct view_options *options)
{
    struct table *table = mfu_table(&document->arena, summary);
    bool has_said_peaks = document_table(document, "roofline") != NULL;
    view_add_table(document, table, "Matrix FLOPs of each step", options);
    if (!options->is_for_people)
        return;
    if (summary->breakdowns.roofline.count == 0) {
        say_what_to_record(document, summary);
        return;
    }
    if (table->row_count == 0) {
        document_go_on(
            document, TONE_QUIET,
            "No step has a product, a convolution or attention with known FLOPs. --step-name names steps.");
        return;
    }
    if (!has_said_peaks)
        say_peaks(document, summary);
    double coverage = roofline_matrix_coverage(summary);
    if (coverage < WHOLE_COVERAGE)
        document_go_on(
            document, TONE_QUIET,
            "A lower bound: FLOPs are known for %.0f%% of the time in products, convolutions and attention.",
            100 * coverage);
}

static int by_time(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : by_gain(a, b);
}

/* Keeps the longest rows that have a place in the plot, and returns their number. */
static size_t choose_points(struct arena *arena, struct row *rows, size_t count)
{
    sort_items(rows, count, sizeof *rows, by_time);
    size_t kept = 0;
    for_each (row, rows, count) {
        if (!(row->flops.value > 0 && row->bytes.value > 0) || kept == MOST_PLOTTED_ROWS)
            continue;
        row->intensity = row->flops.value / row->bytes.value;
        row->label = arena_printf(arena, "%s %s %s", row->name, row->shapes.label ? row->shapes.label : "",
                                  row->dtype ? row->dtype : "");
        rows[kept++] = *row;
    }
    return kept;
}

void roofline_chart_add(struct document *document, const struct summary *summary)
{
    static const struct column columns[] = {
        ROW_COLUMN(label, "operator", UNIT_TEXT),
        ROW_COLUMN(name, "operator", UNIT_TEXT),
        ROW_COLUMN(intensity, "FLOPs for each byte", UNIT_REAL),
        ROW_COLUMN(flops_per_second, "FLOP/s", UNIT_FIGURE),
        ROW_COLUMN(time_ns, "time", UNIT_NS),
        ROW_COLUMN(share_of_limit, "of its limit", UNIT_SHARE),
        ROW_COLUMN(is_matrix, "products, convolutions and attention", UNIT_BOOL),
    };
    struct arena *arena = &document->arena;
    const char *device = recording_device_model(summary_first_described(summary), 0);
    struct row *rows = NULL;
    size_t count = make_rows(arena, summary, device, &rows);
    count = choose_points(arena, rows, count);
    struct peak_finder finder = {summary};
    const struct peaks *peaks = roofline_peaks(&finder, device);
    struct needs needs = needs_of(summary, device, peaks);
    struct chart_guide *roofs = arena_new(arena, struct chart_guide, DTYPE_COUNT);
    size_t roof_count = 0;
    for (enum dtype dtype = 0; dtype < DTYPE_COUNT; dtype++) {
        double peak = peaks->flops_per_second[dtype];
        if (!needs.precisions[dtype] || peak == 0)
            continue;
        /* fp16 and bf16 mostly share a peak. */
        if (roof_count == 0 || roofs[roof_count - 1].value != peak)
            roofs[roof_count++] = (struct chart_guide){peak, dtype_name(dtype)};
    }
    const char *title = arena_printf(arena, "Roofline%s%.60s%s", *device ? " of " : "", device,
                                     peaks->bytes_per_second > 0 ? "" : ", without roofs: --peak gives them");
    if (count)
        document_add_chart(document, (struct chart){CHART_ROOFLINE,
                                                    title,
                                                    table_of(arena, "roofline", columns, rows, count),
                                                    "label",
                                                    {"flops_per_second", "time_ns", "share_of_limit", "name"},
                                                    "intensity",
                                                    "is_matrix",
                                                    .guides = roofs,
                                                    .guide_count = roof_count,
                                                    .slope = peaks->bytes_per_second});
}
