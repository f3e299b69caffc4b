/* Work that could be less: elementwise kernels and attention that are not fused, changes of layout, and one
 * operation that outweighs the rest. */
#include "base/units.h"
#include "report/findings/dominant_limit.h"
#include "report/findings/rules.h"
#include "report/overhead.h"

#include <math.h>

/* The share of the window from which each is worth saying. */
#define NOTABLE_UNFUSED 0.25
#define NOTABLE_ATTENTION 0.1
#define NOTABLE_CONVERSIONS 0.1
#define NOTABLE_DOMINANT (1.0 / 3)

/* The rest of the dominant operation's kind is worth saying from this share of the work. */
#define NOTABLE_REST_OF_KIND 0.15

/* The dominant operation's largest source is named from this share of its time. */
#define NOTABLE_SOURCE 0.25

/* From this share of the dominant operation's time, one call of many is the news. */
#define NOTABLE_CALL 0.75

enum { LEAST_UNFUSED_LAUNCHES = 8, MOST_SOURCES = 3 };

static struct work_sums sum_of_layer(const struct origin_row *rows, size_t count, enum layer layer)
{
    struct work_sums sums = {0};
    for_each (row, rows, count) {
        if (row->layer == layer)
            work_sums_add(&sums, &row->work);
    }
    return sums;
}

/* Of all the work that the overview covers. */
static double share_of_work(const struct summary *summary, int64_t ns)
{
    const struct breakdowns *breakdowns = &summary->breakdowns;
    return fraction_of(
        ns, sum_of_layer(breakdowns->modules.items, breakdowns->modules.count, summary_timed_layer(summary))
                .covered_ns);
}

/* Work that runs side by side adds up to more than the time that it takes. Communication runs beside compute
 * without slowing it much, so it does not thin out the rest. */
static double time_at_stake(const struct findings *findings, int64_t ns, double share)
{
    int64_t comm_ns = 0;
    array_for_each (row, &findings->summary->breakdowns.communication)
        amount_add(&comm_ns, row->work.covered_ns);
    double rest = comm_ns ? 1 - share_of_work(findings->summary, comm_ns) : 1;
    return fmin((double)ns, share / rest * findings->window.ns);
}

static const char *compiler_of(const struct summary *summary)
{
    enum producer producer = summary_first_described(summary)->producer;
    if (producer == PRODUCER_XLA)
        return "compiling more with XLA";
    return producer == PRODUCER_PYTORCH ? "torch.compile" : "a graph compiler";
}

static int by_covered_time(const void *left, const void *right)
{
    const struct origin_row *a = left, *b = right;
    if (a->work.covered_ns != b->work.covered_ns)
        return COMPARE(b->work.covered_ns, a->work.covered_ns);
    return text_is(a->name, b->name) ? strcmp(a->location, b->location) : strcmp(a->name, b->name);
}

/* Largest first. Backward work has its module but no line, so it joins that module's largest line. */
static const struct origin_row *rank_unfused(const struct findings *findings, enum layer layer)
{
    const struct breakdowns *breakdowns = &findings->summary->breakdowns;
    size_t count = breakdowns->unfused.count;
    struct origin_row *rows = arena_clone(findings->arena, breakdowns->unfused.items, count);
    sort_items(rows, count, sizeof *rows, by_covered_time);
    struct origin_row **located = arena_new(findings->arena, struct origin_row *, count);
    struct pool names = {0};
    for_each (row, rows, count) {
        uint32_t id = pool_intern_text(&names, row->name);
        if (row->layer == layer && *row->location && !located[id])
            located[id] = row;
    }
    for_each (row, rows, count) {
        struct origin_row *whole = located[pool_find_text(&names, row->name)];
        if (whole && row->layer == layer && !*row->location) {
            work_sums_add(&whole->work, &row->work);
            row->work = (struct work_sums){0};
        }
    }
    pool_free(&names);
    sort_items(rows, count, sizeof *rows, by_covered_time);
    return rows;
}

/* The host's times hold the cost of recording, which the finding's own figures will leave out. */
static const char *source_amount(const struct findings *findings, int64_t ns, int64_t all_ns)
{
    if (!findings->window.is_on_device && overhead_is_known(findings->summary))
        return arena_printf(findings->arena, "(%.0f%%)", 100 * fraction_of(ns, all_ns));
    return findings_each_time(findings, (double)ns);
}

/* Appends a sentence on the largest sources of `all_ns`, and returns the name of the first. */
static const char *describe_sources(const struct findings *findings, int64_t all_ns, buffer *text)
{
    const struct breakdowns *breakdowns = &findings->summary->breakdowns;
    enum layer layer = summary_timed_layer(findings->summary);
    const struct origin_row *rows = rank_unfused(findings, layer);
    const struct origin_row *first = NULL;
    size_t count = 0;
    int64_t named_ns = 0;
    buffer list = {0};
    for_each (row, rows, breakdowns->unfused.count) {
        if (row->layer != layer)
            continue;
        if (!first)
            first = row;
        if (count++ == MOST_SOURCES || row->work.covered_ns < first->work.covered_ns / 10)
            break;
        amount_add(&named_ns, row->work.covered_ns);
        buffer_printf(&list, "%s%.*s %s", row == first ? "" : "; ", LONGEST_NAME, row->name,
                      source_amount(findings, row->work.covered_ns, all_ns));
        if (*row->location)
            buffer_printf(&list, " at %.*s", LONGEST_NAME, row->location);
    }
    buffer_printf(text, "%s %s.", named_ns > all_ns / 2 ? "Most come from" : "The largest sources are",
                  buffer_text(&list));
    array_free(&list);
    return first ? first->name : "";
}

/* Unlike findings_each, it divides among the steps even where they are of several stages. */
static double count_in_step(const struct findings *findings, int64_t count)
{
    return (double)count / findings->window.units / fmax(findings->window.steps, 1);
}

/* Then an operator's time is that of launching its kernels, or of waiting for earlier ones. */
static bool lacks_device_work(const struct summary *summary)
{
    array_for_each (recording, &summary->recordings) {
        if (recording->damage.kinds[DAMAGE_NO_DEVICE_WORK].count)
            return !summary_has_devices(summary);
    }
    return false;
}

/* One slow operation is not a lack of fusion. */
static bool is_one_operation(const struct findings *findings, struct work_sums unfused)
{
    struct dominant top = dominant_of(findings->arena, findings->summary);
    return top.name && (top.kind == KIND_ELEMENTWISE || top.kind == KIND_COPY) &&
           top.ns > unfused.covered_ns / 2 &&
           count_in_step(findings, MAX(top.launches, top.calls)) < LEAST_UNFUSED_LAUNCHES;
}

void find_unfused(struct findings *findings)
{
    const struct summary *summary = findings->summary;
    struct work_sums sums = sum_of_layer(summary->breakdowns.unfused.items, summary->breakdowns.unfused.count,
                                         summary_timed_layer(summary));
    if (sums.covered_ns == 0 || count_in_step(findings, sums.covered_count) < LEAST_UNFUSED_LAUNCHES ||
        lacks_device_work(summary) || is_one_operation(findings, sums))
        return;
    buffer sources = {0};
    const char *subject = describe_sources(findings, sums.covered_ns, &sources);
    const char *things = findings->window.is_on_device ? "kernels" : "operators";
    double share = share_of_work(summary, sums.covered_ns);
    struct finding *finding = findings_add(
        findings, "unfused", subject, time_at_stake(findings, sums.covered_ns, share), NOTABLE_UNFUSED,
        "Unfused elementwise %s and copies are %.0f%% of the work, in %s %s%s. %s Try %s, or fused %s.",
        things, 100 * share, findings_each_count(findings, sums.covered_count),
        findings->window.is_on_device ? "launches" : "calls", findings_a_step(findings),
        buffer_text(&sources), compiler_of(summary), things);
    finding_advise(finding, kind_name(KIND_ELEMENTWISE),
                   (struct remedy){"Fused to half their time", SCENARIO_UNFUSED, 0.5});
    array_free(&sources);
}

void find_unfused_attention(struct findings *findings)
{
    const struct breakdowns *breakdowns = &findings->summary->breakdowns;
    struct work_sums sums =
        sum_of_layer(breakdowns->attention.items, breakdowns->attention.count, LAYER_DEVICE);
    if (sums.covered_ns == 0)
        return;
    const char *module = breakdowns_rank(findings->arena, breakdowns, attention, work.covered_ns)->name;
    bool is_xla = summary_first_described(findings->summary)->producer == PRODUCER_XLA;
    double share = share_of_work(findings->summary, sums.covered_ns);
    struct finding *finding = findings_add(
        findings, "unfused_attention", *module ? module : "attention",
        time_at_stake(findings, sums.covered_ns, share), NOTABLE_ATTENTION,
        "Attention is unfused%s%.*s: a product, a softmax and another product run as separate kernels, which are %.0f%% of the work, in %s launches%s. Try %s.",
        *module ? " in " : "", LONGEST_NAME, module, 100 * share,
        findings_each_count(findings, sums.covered_count), findings_a_step(findings),
        is_xla ? "jax.nn.dot_product_attention, JAX's scaled_dot_product_attention"
               : "scaled_dot_product_attention");
    finding_advise(finding, kind_name(KIND_SOFTMAX),
                   (struct remedy){"Fused to half their time", SCENARIO_UNFUSED_ATTENTION, 0.5});
}

static bool has_stacks(const struct summary *summary)
{
    array_for_each (op, &summary->ops) {
        if (op->layer == LAYER_PYTHON)
            return true;
    }
    return false;
}

static const char *advice_for(const struct findings *findings, const struct dominant *top)
{
    enum { LEAST_CALLS = 8 };
    enum kind kind = top->kind;
    if (top->calls >= LEAST_CALLS && top->longest_share > NOTABLE_CALL)
        return arena_printf(
            findings->arena,
            "One call has %.0f%% of its time. If that is the first, it is warm-up; try recording later",
            100 * top->longest_share);
    if (kind_is_product(kind))
        return "Try a lower precision, a larger batch or tuning its kernel";
    if (kind == KIND_COPY && !findings->window.is_on_device)
        return "Try keeping tensors in one type and layout; --view tree shows what makes the copies";
    if (kind == KIND_WAIT || kind == KIND_COPY)
        return "Try moving less data, or starting the transfer earlier";
    if (kind == KIND_ANNOTATION && has_stacks(findings->summary))
        return "That time is in no operator, but in Python or waiting; try the top Python functions first";
    if (kind == KIND_ANNOTATION)
        return "That time is in no operator, but in Python or waiting; try laptime record --stacks";
    return "Try this before anything else; --view tree shows what calls it";
}

/* The subject of a sentence, with its verb. */
static const char *describe_dominant(struct arena *arena, const struct dominant *top)
{
    if (top->form == DOMINANT_KIND)
        return arena_printf(arena, "%lld %s kernels, of which %.*s is the largest, are",
                            (long long)top->variants, kind_name(top->kind), LONGEST_NAME, top->name);
    if (top->form == DOMINANT_KERNEL && top->variants > 1)
        return arena_printf(arena, "One kernel, %.*s, in %lld variants, is", LONGEST_NAME, top->name,
                            (long long)top->variants);
    bool is_kernel = top->form == DOMINANT_KERNEL && top->kind != KIND_COPY;
    return arena_printf(arena, "One %s, %.*s, is", is_kernel ? "kernel" : "operation", LONGEST_NAME,
                        top->name);
}

/* A sentence with a space before it, or "". Backward work has its module but no line, so a source is summed
 * over its lines, and the largest of those stands for it. */
static const char *describe_dominant_source(const struct findings *findings, const struct dominant *top)
{
    const struct breakdowns *breakdowns = &findings->summary->breakdowns;
    const struct source_row *rows = breakdowns_rank(findings->arena, breakdowns, sources, covered_ns);
    struct source_row *sums = arena_new(findings->arena, struct source_row, breakdowns->sources.count);
    const struct source_row *largest = NULL;
    enum layer layer = summary_timed_layer(findings->summary);
    struct pool names = {0};
    for_each (row, rows, breakdowns->sources.count) {
        if (row->layer != layer || !text_is(row->name, top->name))
            continue;
        struct source_row *sum = &sums[pool_intern_text(&names, row->source)];
        sum->source = row->source;
        if (!sum->location || !*sum->location)
            sum->location = row->location;
        amount_add(&sum->covered_ns, row->covered_ns);
        if (!largest || sum->covered_ns > largest->covered_ns)
            largest = sum;
    }
    pool_free(&names);
    if (!largest || top->form == DOMINANT_KIND)
        return "";
    double share = fraction_of(largest->covered_ns, top->ns);
    if (share < NOTABLE_SOURCE)
        return "";
    return arena_printf(findings->arena, " %.0f%% of its time comes from %.*s%s%.*s.", 100 * fmin(share, 1),
                        LONGEST_NAME, largest->source, *largest->location ? " at " : "", LONGEST_NAME,
                        largest->location);
}

void find_dominant_op(struct findings *findings)
{
    struct dominant top = dominant_of(findings->arena, findings->summary);
    /* A thread that waits for gloo's workers is in no operator meanwhile. */
    double communication_ns = 0;
    array_for_each (recording, &findings->summary->recordings)
        communication_ns += (double)recording->host_comm_ns;
    if (!top.name || lacks_device_work(findings->summary) ||
        (top.kind == KIND_ANNOTATION && 2 * communication_ns > (double)top.ns))
        return;
    long long all_count = top.calls ? top.calls : top.launches;
    long long each_count = llround(findings_each(findings, (double)all_count));
    /* What runs in few of the steps is counted over all. */
    long long count = each_count ? each_count : all_count;
    const char *of_kind = "";
    if (kind_is_product(top.kind) && top.share_of_kind > top.share + NOTABLE_REST_OF_KIND)
        of_kind =
            arena_printf(findings->arena, "; all %s is %.0f%%", kind_name(top.kind), 100 * top.share_of_kind);
    const char *subject = top.form == DOMINANT_KIND ? kind_name(top.kind) : top.name;
    static const char *const nouns[2][2] = {{"launch", "launches"}, {"call", "calls"}};
    struct limit_advice advice =
        dominant_limit_advise(findings->arena, findings->summary, &top, advice_for(findings, &top));
    struct finding *finding = findings_add(
        findings, "dominant_op", top.name, time_at_stake(findings, top.ns, top.share), NOTABLE_DOMINANT,
        "%s %.0f%% of the work, in %s %s%s%s.%s %s.", describe_dominant(findings->arena, &top),
        100 * top.share, format_count((uint64_t)count).text, nouns[top.calls > 0][count != 1],
        each_count ? findings_a_step(findings) : "", of_kind, describe_dominant_source(findings, &top),
        advice.text);
    finding_advise(finding, subject,
                   (struct remedy){advice.change,
                                   top.form == DOMINANT_KIND ? SCENARIO_KIND : SCENARIO_OPERATION,
                                   fmin(advice.factor, 1), subject});
}

/* Tensor cores convolve in NHWC, so cuDNN converts any other tensor on its way in and out. */
void find_layout_conversions(struct findings *findings)
{
    struct work_sums work = {0};
    array_for_each (row, &findings->summary->breakdowns.kernels) {
        if (strstr(row->name, "nchwToNhwc") || strstr(row->name, "nhwcToNchw"))
            work_sums_add(&work, &row->work);
    }
    if (work.covered_ns == 0)
        return;
    double share = share_of_work(findings->summary, work.covered_ns);
    bool is_pytorch = summary_first_described(findings->summary)->producer == PRODUCER_PYTORCH;
    struct finding *finding = findings_add(
        findings, "layout_conversions", "NCHW", time_at_stake(findings, work.covered_ns, share),
        NOTABLE_CONVERSIONS,
        "cuDNN converts tensors between NCHW and NHWC, which is %.0f%% of the work, in %s launches%s. Try %s for the model and its input. Normalisation often gains from that too.",
        100 * share, findings_each_count(findings, work.covered_count), findings_a_step(findings),
        is_pytorch ? "memory_format=torch.channels_last" : "NHWC");
    finding_advise(finding, "nchwToNhwc", (struct remedy){0});
    if (finding)
        finding->may_win_more = true;
}
