#include "report/overview/graph.h"

#include "base/units.h"
#include "report/mediapipe/calculators.h"

static void add_latency(struct document *document, const struct timing *frames)
{
    if (frames->count == 0)
        document_go_on(document, TONE_QUIET,
                       "No packet can be followed through the graph, so there is no end-to-end latency.");
    else
        document_go_on(document, TONE_STRONG,
                       "End to end, %s frame%s: median %s, mean %s, p99 %s, range %s to %s",
                       format_count((uint64_t)frames->count).text, plural((size_t)frames->count),
                       format_duration(timing_percentile_ns(frames, 50)).text,
                       format_duration(timing_mean_ns(frames)).text,
                       format_duration(timing_percentile_ns(frames, 99)).text,
                       format_duration(frames->min_ns).text, format_duration(frames->max_ns).text);
}

static void add_notes(struct document *document, const struct graph *graph)
{
    size_t from_histograms = 0;
    size_t untimed = 0;
    int64_t outside_ns = 0;
    array_for_each (calculator, &graph->calculators) {
        from_histograms += calculator->time.count == 0 && calculator->profile.calls > 0;
        untimed += calculator->time.count == 0 && calculator->profile.calls == 0 && calculator->records > 0;
        outside_ns += calculator->profile.open_ns + calculator->profile.close_ns;
    }
    document_say(document, TONE_QUIET, "Left out: %s in Open and Close.",
                 outside_ns ? format_duration(outside_ns).text : "time");
    if (from_histograms && graph->trace_count)
        document_go_on(
            document, TONE_QUIET,
            "The trace cannot time %zu calculator%s, such as sources and sinks. Their times come from the "
            "histograms, and the chain lacks them.",
            from_histograms, plural(from_histograms));
    if (untimed)
        document_go_on(
            document, TONE_QUIET,
            "Not timed: %zu calculator%s, such as sources and sinks. Set enable_profiler to get their histograms.",
            untimed, plural(untimed));
    document_go_on(document, TONE_QUIET,
                   "More: --view nodes, chain or calculators; --format mediapipe for print_profile's table.");
}

void overview_add_graph(struct document *document, const struct graph *graph,
                        const struct view_options *options)
{
    add_latency(document, &graph->end_to_end);
    view_add_fitted(document, calculators_nodes_table(&document->arena, graph, !options->keeps_full_names),
                    "Calculators by time", 8, options);
    if (graph->end_to_end.count)
        view_add_fitted(document,
                        calculators_chain_table(&document->arena, graph, !options->keeps_full_names, true),
                        "What a frame waits for, on average", 6, options);
    add_notes(document, graph);
}
