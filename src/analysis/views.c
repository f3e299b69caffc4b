#include "analysis/views.h"

#include "analysis/calculators.h"
#include "base/units.h"

enum { ROWS_FOR_PEOPLE = 25, MOST_FITTED_ROWS = 15 };

static const struct column op_columns[] = {
    COLUMN(struct op_row, layer, "layer", UNIT_TEXT, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, category, "category", UNIT_TEXT, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, kind, "kind", UNIT_TEXT, .expendable = 3),
    COLUMN(struct op_row, name, "name", UNIT_NAME, .flags = COLUMN_KEY),
    COLUMN(struct op_row, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 1),
    COLUMN(struct op_row, total_ns, "total", UNIT_NS, .expendable = 2),
    COLUMN(struct op_row, self_ns, "self", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct op_row, mean_ns, "mean", UNIT_NS, .expendable = 4),
    COLUMN(struct op_row, min_ns, "min", UNIT_NS, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, p50_ns, "p50", UNIT_NS, .expendable = 6),
    COLUMN(struct op_row, p99_ns, "p99", UNIT_NS, .expendable = 5),
    COLUMN(struct op_row, max_ns, "max", UNIT_NS, .flags = COLUMN_DETAIL),
    COLUMN(struct op_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    COLUMN(struct op_row, cumulative, "Σ", UNIT_SHARE, .flags = COLUMN_RUNNING, .expendable = 1),
    COLUMN(struct op_row, idle_ns, "idle", UNIT_NS, .flags = COLUMN_DETAIL | COLUMN_ADDS),
};

static const struct column kind_columns[] = {
    COLUMN(struct kind_row, layer, "layer", UNIT_TEXT, .flags = COLUMN_DETAIL),
    COLUMN(struct kind_row, kind, "kind", UNIT_TEXT, .flags = COLUMN_KEY),
    COLUMN(struct kind_row, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 2),
    COLUMN(struct kind_row, self_ns, "self", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct kind_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    COLUMN(struct kind_row, cumulative, "Σ", UNIT_SHARE, .flags = COLUMN_RUNNING),
    {"bar", "", UNIT_BAR, offsetof(struct kind_row, share), COLUMN_ADDS, 1},
    COLUMN(struct kind_row, largest, "largest", UNIT_PARTS, .expendable = 3),
};

static void add_table(struct document *document, struct table *table, const char *title,
                      const struct view_options *options)
{
    table->title = title;
    if (options->is_for_people && !options->shows_all && table->row_count > ROWS_FOR_PEOPLE + 1)
        table->shown_count = ROWS_FOR_PEOPLE;
    document_add_table(document, table);
}

void view_add_fitted(struct document *document, struct table *table, const char *heading, int weight,
                     const struct view_options *options)
{
    for (size_t i = 0; i < table->column_count; i++)
        table->columns[i].heading =
            table->columns[i].flags & COLUMN_KEY ? heading : table->columns[i].heading;
    if (!options->shows_all) {
        table->fit_weight = weight;
        table->shown_count = table->row_count > MOST_FITTED_ROWS + 1 ? MOST_FITTED_ROWS : table->row_count;
    }
    document_add_table(document, table);
}

static struct table *ops_table(struct arena *arena, const struct ranking *ranking)
{
    return table_of(arena, "ops", op_columns, ranking->ops, ranking->op_count);
}

static struct table *kinds_table(struct arena *arena, const struct ranking *ranking)
{
    return table_of(arena, "categories", kind_columns, ranking->kinds, ranking->kind_count);
}

typedef struct table *table_maker(struct arena *arena, const struct ranking *ranking);

static void add_table_for_each_layer(struct document *document, const struct summary *summary,
                                     const struct view_options *options, table_maker *make,
                                     const char *subject)
{
    struct arena *arena = &document->arena;
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        if (!(options->layers & 1U << layer))
            continue;
        struct ranking ranking =
            ranking_of(arena, summary, layer, options->shows_all ? RANK_EVERYTHING : RANK_WITHOUT_IDLE,
                       !options->keeps_full_names);
        if (ranking.op_count)
            add_table(document, make(arena, &ranking),
                      arena_printf(arena, "%s of layer %s: %s of self time", subject, layer_name(layer),
                                   format_duration(ranking.self_ns).text),
                      options);
        if (ranking.idle_ns)
            document_go_on(document, TONE_QUIET, "Left out: %s that idle threads waited. --all includes it.",
                           format_duration(ranking.idle_ns).text);
    }
}

static void add_layers(struct document *document, const struct summary *summary,
                       const struct view_options *options, table_maker *make, const char *subject)
{
    size_t block_count = document->blocks.count;
    if (options->is_for_people)
        add_table_for_each_layer(document, summary, options, make, subject);
    if (document->blocks.count > block_count)
        return;

    struct table *whole = make(&document->arena, &(struct ranking){0});
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        if (options->layers & 1U << layer) {
            struct ranking ranking = ranking_of(&document->arena, summary, layer, RANK_EVERYTHING, false);
            table_append(&document->arena, whole, make(&document->arena, &ranking));
        }
    }
    add_table(document, whole, subject, options);
}

static void add_ops(struct document *document, const struct summary *summary,
                    const struct view_options *options)
{
    add_layers(document, summary, options, ops_table, "Operations");
}

static void add_categories(struct document *document, const struct summary *summary,
                           const struct view_options *options)
{
    add_layers(document, summary, options, kinds_table, "Kinds");
}

static void add_inputs(struct document *document, const struct summary *summary,
                       const struct view_options *options)
{
    struct row {
        const char *file;
        const char *format;
        int64_t rank;
        int64_t spans;
        int64_t span_ns;
    };
    static const struct column columns[] = {
        COLUMN(struct row, file, "file", UNIT_TEXT, .flags = COLUMN_KEY),
        COLUMN(struct row, format, "format", UNIT_TEXT),
        COLUMN(struct row, rank, "rank", UNIT_ID),
        COLUMN(struct row, spans, "spans", UNIT_COUNT, .flags = COLUMN_ADDS),
        COLUMN(struct row, span_ns, "span", UNIT_NS),
    };
    struct row *rows = arena_new(&document->arena, struct row, summary->recordings.count);
    size_t count = 0;
    array_for_each (input, &summary->recordings)
        rows[count++] =
            (struct row){input->file, input->format, input->rank, input->span_count, input->span_ns};
    add_table(document, table_of(&document->arena, "inputs", columns, rows, count), "Inputs", options);
}

static void add_steps(struct document *document, const struct summary *summary,
                      const struct view_options *options)
{
    struct row {
        const char *file;
        int64_t step;
        int64_t duration_ns;
        int64_t device_ns;
    };
    static const struct column columns[] = {
        COLUMN(struct row, file, "file", UNIT_TEXT, .flags = COLUMN_KEY),
        COLUMN(struct row, step, "step", UNIT_ID),
        COLUMN(struct row, duration_ns, "duration", UNIT_NS),
        COLUMN(struct row, device_ns, "device", UNIT_NS),
    };
    size_t count = 0;
    array_for_each (recording, &summary->recordings)
        count += recording->steps.count;
    struct row *rows = arena_new(&document->arena, struct row, count), *row = rows;
    array_for_each (recording, &summary->recordings) {
        array_for_each (step, &recording->steps)
            *row++ = (struct row){recording->file, step->number, step->duration_ns, step->device_ns};
    }
    add_table(document, table_of(&document->arena, "steps", columns, rows, count), "Steps", options);
}

static int by_total(const void *left, const void *right)
{
    const struct summary_op_type *a = left, *b = right;
    return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : strcmp(a->name, b->name);
}

static void add_op_types(struct document *document, const struct summary *summary,
                         const struct view_options *options)
{
    static const struct column columns[] = {
        COLUMN(struct summary_op_type, name, "name", UNIT_TEXT, .flags = COLUMN_KEY),
        COLUMN(struct summary_op_type, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS),
        COLUMN(struct summary_op_type, total_ns, "total", UNIT_NS, .flags = COLUMN_ADDS),
    };
    struct summary_op_type *rows =
        arena_new(&document->arena, struct summary_op_type, summary->op_types.count);
    size_t count = 0;
    array_for_each (type, &summary->op_types)
        rows[count++] = *type;
    sort_items(rows, count, sizeof *rows, by_total);
    add_table(document, table_of(&document->arena, "op_types", columns, rows, count), "Operator types",
              options);
}

static void add_calculators(struct document *document, const struct summary *summary,
                            const struct view_options *options)
{
    add_table(document, calculators_table(&document->arena, &summary->graph),
              "Calculators, as print_profile gives them, in microseconds", options);
}

static void add_nodes(struct document *document, const struct summary *summary,
                      const struct view_options *options)
{
    add_table(document,
              calculators_nodes_table(&document->arena, &summary->graph, !options->keeps_full_names),
              "Calculators by time", options);
}

static void add_chain(struct document *document, const struct summary *summary,
                      const struct view_options *options)
{
    add_table(document,
              calculators_chain_table(&document->arena, &summary->graph, !options->keeps_full_names, false),
              "What a frame waits for, on average, in order", options);
}

const struct view views[] = {
    {"inputs", "each file: format, rank, spans and length", add_inputs},
    {"ops", "each operation: calls, total and self time, percentiles", add_ops},
    {"categories", "self time by kind of work: matmul, copy, ...", add_categories},
    {"steps", "each step's time on the host and on the device", add_steps},
    {"op_types", "ONNX or TensorFlow operator types, or HLO categories", add_op_types},
    {"calculators", "MediaPipe: print_profile's 15 columns", add_calculators},
    {"nodes", "MediaPipe: each calculator's time and percentiles, sources and sinks too", add_nodes},
    {"chain", "MediaPipe: the calculators that set end-to-end latency", add_chain},
    {NULL, NULL, NULL},
};
