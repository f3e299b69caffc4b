/* Go: the events of go test -json -bench. A line of output may span events, and packages take turns. */
#include "io/json/json_tree.h"
#include "results/read/go.h"

/* The output so far, by package. */
struct outputs {
    struct pool packages;
    ARRAY(buffer) texts; /* by the id of the package */
};

static enum likeness go_json_sniff(struct slice head)
{
    bool is_events = json_tree_looks_like(head, '{', "Action", "Output");
    return is_events && slice_contains(head, "\"Benchmark") ? CERTAIN : UNLIKE;
}

static bool add_event(void *context, json_object *event, size_t index, struct error *err)
{
    (void)index, (void)err;
    struct outputs *outputs = context;
    const char *package = json_tree_text(event, "Package");
    const char *output = json_tree_text(event, "Output");
    if (!output)
        return true;
    uint32_t id = pool_intern_text(&outputs->packages, package ? package : "");
    array_extend(&outputs->texts, (size_t)id + 1);
    buffer_append_text(&outputs->texts.items[id], output);
    return true;
}

static bool go_json_read(struct slice text, const struct source *source, struct results *results,
                         struct error *err)
{
    struct outputs outputs = {0};
    bool ok = json_tree_each(text, add_event, &outputs, err);
    buffer joined = {0};
    array_for_each (output, &outputs.texts) {
        if (joined.count && !slice_ends_with(buffer_slice(&joined), "\n"))
            buffer_append_text(&joined, "\n");
        buffer_append_text(&joined, buffer_text(output));
        array_free(output);
    }
    ok = ok && go_read(buffer_slice(&joined), source, results, err);
    array_free(&joined);
    array_free(&outputs.texts);
    pool_free(&outputs.packages);
    return ok;
}

const struct results_reader go_json_reader = {{"go-json", go_json_sniff}, .read_text = go_json_read};
