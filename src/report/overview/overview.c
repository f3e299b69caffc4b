#include "report/overview/overview.h"

#include "base/path.h"
#include "base/units.h"
#include "report/findings/findings.h"
#include "report/findings/stragglers.h"
#include "report/overhead.h"
#include "report/overview/busy.h"
#include "report/overview/graph.h"
#include "report/overview/memory.h"
#include "report/overview/notes.h"
#include "report/overview/samples.h"
#include "report/overview/steps.h"
#include "report/overview/work.h"

enum { MOST_SHOWN_FINDINGS = 3 };

static const struct column kind_columns[] = {
    COLUMN(struct kind_row, kind, "", UNIT_TEXT, .flags = COLUMN_KEY),
    COLUMN(struct kind_row, self_ns, "self", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct kind_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    COLUMN(struct kind_row, cumulative, "Σ", UNIT_SHARE, .flags = COLUMN_RUNNING, .expendable = 1),
    {"bar", "", UNIT_BAR, offsetof(struct kind_row, share), COLUMN_ADDS, 2},
    COLUMN(struct kind_row, largest, "largest", UNIT_PARTS, .expendable = 3),
};

static const struct column op_columns[] = {
    COLUMN(struct op_row, name, "", UNIT_NAME, .flags = COLUMN_KEY),
    COLUMN(struct op_row, self_ns, "self", UNIT_NS, .flags = COLUMN_ADDS),
    COLUMN(struct op_row, share, "share", UNIT_SHARE, .flags = COLUMN_ADDS),
    COLUMN(struct op_row, cumulative, "Σ", UNIT_SHARE, .flags = COLUMN_RUNNING, .expendable = 1),
    {"bar", "", UNIT_BAR, offsetof(struct op_row, share), COLUMN_ADDS, 2},
    COLUMN(struct op_row, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS, .expendable = 3),
    COLUMN(struct op_row, total_ns, "total", UNIT_NS, .expendable = 4),
};

static const struct column async_columns[] = {
    COLUMN(struct op_row, name, "", UNIT_NAME, .flags = COLUMN_KEY),
    COLUMN(struct op_row, count, "calls", UNIT_COUNT, .flags = COLUMN_ADDS),
    COLUMN(struct op_row, p50_ns, "p50", UNIT_NS),
    COLUMN(struct op_row, p99_ns, "p99", UNIT_NS),
    COLUMN(struct op_row, max_ns, "max", UNIT_NS, .expendable = 1),
};

static const struct {
    const char *kinds;
    const char *ops;
} words[LAST_WORK_LAYER + 1] = {
    [LAYER_DEVICE] = {"Device by kind", "Top device operations"},
    [LAYER_HOST] = {"Host by kind", "Top host operations"},
    [LAYER_PYTHON] = {"Python by kind", "Top Python functions (with their operators)"},
};

/* The file's name; for a capture of XLA's profiler with its folder, which tells it from the others. */
static const char *short_name(const char *file)
{
    const char *capture = strstr(file, "plugins/profile/");
    if (capture)
        return capture + strlen("plugins/profile/");
    return path_name(file);
}

/* By time where the events give theirs, and otherwise by number. */
static bool is_mostly_unread(const struct summary *summary)
{
    array_for_each (recording, &summary->recordings) {
        const struct damage *damage = &recording->damage;
        int64_t read_ns = 0;
        int64_t unread_ns = damage->unread_ns;
        /* What is drawn on a device that has no known work may be its work. */
        array_for_each (total, &recording->totals) {
            bool is_unknown = summary->ops.items[total->op].layer == LAYER_DEVICE_ANNOTATION &&
                              recording->devices.count == 0 && !*recording->scope;
            amount_add(is_unknown ? &unread_ns : &read_ns, total->self_ns);
        }
        int64_t unread_count = 0;
        amount_add(&unread_count, damage->kinds[DAMAGE_UNREAD].count);
        amount_add(&unread_count, damage->kinds[DAMAGE_BAD_TIME].count);
        amount_add(&unread_count, damage->kinds[DAMAGE_UNMATCHED].count);
        amount_add(&unread_count, damage->kinds[DAMAGE_DROPPED_EVENT].count);
        if (unread_ns ? unread_ns > read_ns
                      : unread_count > MAX(recording->span_count, (int64_t)recording->totals.count))
            return true;
    }
    return false;
}

static void describe_inputs(struct document *document, const struct summary *summary, bool has_device_work)
{
    bool has_devices = summary_has_devices(summary);
    const struct recording *first = summary_first_described(summary);
    size_t count = 0;
    size_t span_count = 0;
    int64_t longest_ns = 0;
    bool is_one_producer = true, is_one_device = has_device_work && *first->facts[FACT_DEVICE];
    array_for_each (recording, &summary->recordings) {
        if (!recording_is_described(recording, has_devices))
            continue;
        count++;
        span_count += (size_t)recording->span_count;
        longest_ns = MAX(longest_ns, recording->span_ns);
        is_one_producer = is_one_producer && recording->producer == first->producer;
        is_one_device = is_one_device && text_is(recording->facts[FACT_DEVICE], first->facts[FACT_DEVICE]);
    }

    buffer text = {0};
    if (is_mostly_unread(summary))
        buffer_append_text(&text, "Mostly events that laptime does not read! ");
    const char *producer = is_one_producer ? producer_name(first->producer) : "mixed";
    if (count == 1)
        buffer_printf(&text, "%s%s: %s trace", short_name(first->file),
                      first->producer == PRODUCER_MEDIAPIPE && strstr(first->file, ", ")
                          ? " and others of its run"
                          : "",
                      producer);
    else
        buffer_printf(&text, "%s %s traces, added up", format_count(count).text, producer);
    if (count == 1 && first->rank != NO_VALUE)
        buffer_printf(&text, ", rank %lld", (long long)first->rank);
    if (is_one_device)
        buffer_printf(&text, ", %.60s", first->facts[FACT_DEVICE]);
    if (span_count || summary->ops.count == 0 || summary->graph.calculators.count)
        buffer_printf(&text, ", %s span%s", format_count(span_count).text, plural(span_count));
    else
        buffer_append_text(&text, ", durations without a timeline");
    if (span_count)
        buffer_printf(&text, " over %s%s", count > 1 ? "at most " : "", format_duration(longest_ns).text);
    if (*first->scope)
        buffer_printf(&text, ", with %.200s", first->scope);
    document_say(document, TONE_PLAIN, "%s", buffer_text(&text));
    array_free(&text);
}

/* The first layer that has work is where the time went, so it gets the most lines. */
static void add_layers(struct document *document, const struct ranking *rankings, int weight,
                       const struct view_options *options)
{
    struct arena *arena = &document->arena;
    for (enum layer layer = 0; layer <= LAST_WORK_LAYER; layer++) {
        const struct ranking *ranking = &rankings[layer];
        if (ranking->op_count == 0)
            continue;
        view_add_fitted(document,
                        table_of(arena, "categories", kind_columns, ranking->kinds, ranking->kind_count),
                        words[layer].kinds, layer == LAYER_PYTHON ? weight / 2 : weight, options);
        view_add_fitted(document, table_of(arena, "ops", op_columns, ranking->ops, ranking->op_count),
                        words[layer].ops, weight, options);
        weight = MAX(weight / 2, 2);
    }
}

static bool is_all_mediapipe(const struct summary *summary)
{
    array_for_each (recording, &summary->recordings) {
        if (recording->producer != PRODUCER_MEDIAPIPE)
            return false;
    }
    return true;
}

static void add_async(struct document *document, const struct summary *summary,
                      const struct view_options *options)
{
    struct ranking ranking = ranking_of(&document->arena, summary, LAYER_ASYNC, RANK_EVERYTHING, false);
    if (ranking.op_count && options->layers & 1U << LAYER_ASYNC)
        view_add_fitted(document,
                        table_of(&document->arena, "ops", async_columns, ranking.ops, ranking.op_count),
                        "Spans that overlap or change threads", 2, options);
}

void overview_add(struct document *document, const struct summary *summary,
                  const struct view_options *options)
{
    if (summary_is_all_in(summary, LAYER_SAMPLED)) {
        overview_describe_samples(document, summary, short_name(summary->recordings.items[0].file));
        overview_add_samples(document, summary, options);
        return;
    }
    struct ranking rankings[LAST_WORK_LAYER + 1] = {0};
    for (enum layer layer = 0; layer <= LAST_WORK_LAYER; layer++) {
        if (options->layers & 1U << layer)
            rankings[layer] =
                ranking_of(&document->arena, summary, layer, options->shows_all ? RANK_EVERYTHING : RANK_WORK,
                           !options->keeps_full_names && !summary_has_devices(summary));
    }
    describe_inputs(document, summary, rankings[LAYER_DEVICE].op_count > 0);
    if (summary->graph.calculators.count && is_all_mediapipe(summary)) {
        overview_add_graph(document, &summary->graph, options);
        return;
    }
    if (summary->ops.count == 0)
        return;
    if (summary_has_spans(summary))
        overview_add_steps(document, summary);
    overhead_say(document, summary);
    overview_add_memory(document, summary);
    if (rankings[LAYER_DEVICE].op_count + rankings[LAYER_HOST].op_count + rankings[LAYER_PYTHON].op_count ==
        0) {
        if (!summary_is_all_in(summary, LAYER_ASYNC) || !(options->layers & 1U << LAYER_ASYNC))
            document_say(document, TONE_PLAIN, "There is no work in the layers shown. --all includes waits.");
        add_async(document, summary, options);
        overview_add_samples(document, summary, options);
        return;
    }
    bool shows_device = rankings[LAYER_DEVICE].op_count > 0 && summary_has_devices(summary);
    if (shows_device)
        overview_add_busy(document, summary);
    stragglers_add_spread(document, summary);
    struct findings findings = {summary, &document->arena};
    findings_find(&findings);
    findings_say(&findings, document, options->shows_all ? findings.count : MOST_SHOWN_FINDINGS);
    if (shows_device && summary->breakdowns.launches.count == 0 &&
        summary_first_described(summary)->producer == PRODUCER_ROCPROF)
        document_say(
            document, TONE_PLAIN,
            "The trace has no launch calls, so it cannot say why the GPU is idle. rocprofv3 --runtime-trace records them.");
    else if (findings.count == 0 && shows_device)
        findings_say_none(document);
    if (shows_device) {
        overview_add_device_work(document, summary, options);
        rankings[LAYER_DEVICE].op_count = 0;
        if (!options->shows_all)
            rankings[LAYER_PYTHON].op_count = 0;
        /* The host's operations are sums over all the files, and those without a device would swamp them. */
        if (summary_count_without_devices(summary) > 0)
            rankings[LAYER_HOST] = rankings[LAYER_PYTHON] = (struct ranking){0};
    }
    add_layers(document, rankings, shows_device ? 2 : 8, options);
    add_async(document, summary, options);
    overview_add_samples(document, summary, options);
    overview_add_notes(document, summary, rankings, shows_device);
}
