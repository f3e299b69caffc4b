#include "results/read/gbench_rows.h"

#include "io/decimal.h"
#include "io/json/json.h"
#include "results/read/metric_units.h"

/* The ids of these keys. Any other is that of a counter. */
enum key {
    REAL_TIME,
    CPU_TIME,
    BYTES_PER_SECOND,
    ITEMS_PER_SECOND,
    ALLOCATIONS,
    MAX_BYTES,
    NAME,
    RUN_NAME,
    FAMILY,
    INSTANCE,
    ITERATIONS,
    AGGREGATE,
    TIME_UNIT,
    HAS_FAILED,
    ERROR_MESSAGE,
    IS_SKIPPED,
    SKIP_MESSAGE,
    BIG_O,
    RMS,
    REPETITIONS,
    REPETITION_INDEX,
    THREADS,
    FIRST_COUNTER,
};

static const struct metric known[FIRST_COUNTER] = {
    [REAL_TIME] = {"real_time", "s", METRIC_MAIN},
    [CPU_TIME] = {"cpu_time", "s", 0},
    [BYTES_PER_SECOND] = {"bytes_per_second", "B/s", METRIC_HIGHER_IS_BETTER},
    [ITEMS_PER_SECOND] = {"items_per_second", "1/s", METRIC_HIGHER_IS_BETTER},
    [ALLOCATIONS] = {"allocs_per_iter", "count", 0},
    [MAX_BYTES] = {"max_bytes_used", "B", 0},
    [NAME] = {"name"},
    [RUN_NAME] = {"run_name"},
    [FAMILY] = {"family_index"},
    [INSTANCE] = {"per_family_instance_index"},
    [ITERATIONS] = {"iterations"},
    [AGGREGATE] = {"aggregate_name"},
    [TIME_UNIT] = {"time_unit"},
    [HAS_FAILED] = {"error_occurred"},
    [ERROR_MESSAGE] = {"error_message"},
    [IS_SKIPPED] = {"skipped"},
    [SKIP_MESSAGE] = {"skip_message"},
    [BIG_O] = {"big_o"},
    [RMS] = {"rms"},
    [REPETITIONS] = {"repetitions"},
    [REPETITION_INDEX] = {"repetition_index"},
    [THREADS] = {"threads"},
};

/* The state of gbench_rows_read. The text is known to be sound, so no step of the cursor can fail. */
struct walk {
    struct gbench_rows *list;
    struct json json;
    buffer scratch;
    ARRAY(uint32_t) last_figures; /* by key: the index of its latest figure, plus 1 */
};

/* A scalar, or nothing for null or a container. */
struct value {
    struct json_text text;
    char first; /* its first byte */
};

static struct value take_value(struct walk *walk)
{
    struct value value = {.first = json_peek(&walk->json)};
    json_read_text(&walk->json, &value.text);
    return value;
}

/* Moves to the next member's value. False after the closing brace. */
static bool next_member(struct walk *walk, struct slice *key)
{
    json_take(&walk->json, ',');
    if (json_take(&walk->json, '}'))
        return false;
    *key = json_decode(take_value(walk).text, &walk->scratch);
    return json_take(&walk->json, ':');
}

static uint32_t text_id(struct walk *walk, struct value value)
{
    struct slice text = json_decode(value.text, &walk->scratch);
    return pool_intern(&walk->list->texts, text.bytes, text.size);
}

static const char *text_of(struct walk *walk, struct value value)
{
    return value.text.raw.bytes ? pool_text(&walk->list->texts, text_id(walk, value)) : NULL;
}

/* A string that holds a number counts too. */
static double number_of(struct value value)
{
    struct slice raw = value.text.raw;
    if (raw.size == 0)
        return NAN;
    const char *rest = NULL;
    double number = decimal_parse(raw.bytes, &rest);
    return rest == raw.bytes + raw.size ? number : NAN;
}

/* Of a key that comes twice in a row, the last value counts. */
static void add_figure(struct walk *walk, struct gbench_row *row, uint32_t key, double value)
{
    struct gbench_rows *list = walk->list;
    array_extend(&walk->last_figures, (size_t)key + 1);
    uint32_t *last = &walk->last_figures.items[key];
    if (*last <= row->first_figure) {
        array_push(&list->figures, (struct gbench_figure){key});
        *last = row->first_figure + ++row->figure_count;
    }
    list->figures.items[*last - 1].value = value;
}

static uint32_t key_id(struct gbench_rows *list, struct slice key)
{
    uint32_t id = pool_intern(&list->keys, key.bytes, key.size);
    if (id == list->metrics.count) {
        const char *name = pool_text(&list->keys, id);
        array_push(&list->metrics, (struct metric){name, "", METRIC_UNGATED | metric_direction_of(name)});
    }
    return id;
}

static void read_field(struct walk *walk, struct gbench_row *row, enum key key, struct value value)
{
    switch (key) {
    case FAMILY:
        row->family = fmax(number_of(value), 0);
        break;
    case INSTANCE:
        row->instance = fmax(number_of(value), 0);
        break;
    case ITERATIONS:
        row->iterations = number_of(value);
        break;
    case AGGREGATE:
        row->aggregate = text_of(walk, value);
        break;
    case TIME_UNIT:
        row->unit = text_of(walk, value);
        break;
    case HAS_FAILED:
        row->has_failed = value.first == 't';
        break;
    case ERROR_MESSAGE:
        row->error_message = text_of(walk, value);
        break;
    case IS_SKIPPED:
        row->is_skipped = value.first == 't';
        break;
    case SKIP_MESSAGE:
        row->skip_message = text_of(walk, value);
        break;
    default:
        break;
    }
}

static void read_row(struct walk *walk)
{
    struct gbench_rows *list = walk->list;
    struct gbench_row row = {.iterations = NAN,
                             .position = (uint32_t)list->rows.count,
                             .first_figure = (uint32_t)list->figures.count};
    struct value name = {0};
    struct value run_name = {0};
    bool is_fit = false;
    bool is_object = json_take(&walk->json, '{');
    if (!is_object)
        json_skip(&walk->json);
    for (struct slice text; is_object && next_member(walk, &text);) {
        uint32_t key = key_id(list, text);
        struct value value = take_value(walk);
        if (key < NAME || (key >= FIRST_COUNTER && (is_digit(value.first) || value.first == '-')))
            add_figure(walk, &row, key, number_of(value));
        else if (key == NAME)
            name = value;
        else if (key == RUN_NAME)
            run_name = value;
        else if (key == BIG_O || key == RMS)
            is_fit |= value.first != 'n';
        else if (key < FIRST_COUNTER)
            read_field(walk, &row, (enum key)key, value);
    }
    if (run_name.text.raw.bytes)
        name = run_name;
    if (name.text.raw.bytes) {
        row.name_id = text_id(walk, name);
        row.name = pool_text(&list->texts, row.name_id);
    }
    if (!is_fit || !row.name)
        array_push(&list->rows, row);
}

static void read_rows(struct walk *walk)
{
    walk->list->rows.count = 0;
    while (!json_take(&walk->json, ']')) {
        read_row(walk);
        json_take(&walk->json, ',');
    }
}

void gbench_rows_read(struct gbench_rows *list, struct slice document)
{
    *list = (struct gbench_rows){0};
    for_each (metric, known, COUNT_OF(known)) {
        pool_intern_text(&list->keys, metric->name);
        array_push(&list->metrics, *metric);
    }
    struct walk walk = {list};
    json_start(&walk.json, document.bytes, document.bytes + document.size, 1);
    bool is_object = json_take(&walk.json, '{');
    for (struct slice key; is_object && next_member(&walk, &key);) {
        if (slice_is(key, "benchmarks") && json_take(&walk.json, '[')) {
            read_rows(&walk);
            continue;
        }
        const char *start = walk.json.at;
        json_skip(&walk.json);
        if (slice_is(key, "context"))
            list->context = slice_between(start, walk.json.at);
    }
    array_free(&walk.scratch);
    array_free(&walk.last_figures);
}

double gbench_rows_figure(const struct gbench_rows *list, const struct gbench_row *row, uint32_t metric)
{
    for (uint32_t i = 0; row && i < row->figure_count; i++) {
        if (list->figures.items[row->first_figure + i].metric == metric)
            return list->figures.items[row->first_figure + i].value;
    }
    return NAN;
}

void gbench_rows_free(struct gbench_rows *list)
{
    array_free(&list->rows);
    array_free(&list->figures);
    array_free(&list->metrics);
    pool_free(&list->keys);
    pool_free(&list->texts);
}
