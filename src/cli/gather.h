/* Reads a verb's inputs, whatever their formats. Each trace is freed once it is summarised.
 * A zeroed haul is empty. */
#pragma once

#include "analysis/scope.h"
#include "cli/options.h"
#include "cli/team.h"
#include "core/document.h"
#include "core/scrape.h"
#include "core/summary.h"
#include "read/formats.h"
#include "read/inputs.h"

/* The options that choose a part of each trace, for a struct scope_options. */
extern const struct option_row scope_option_rows[];

typedef bool trace_visitor(void *context, struct trace *trace, const char *file, struct error *err);

/* Zeroed, it recognises formats by content, and summarises whole traces. */
struct gathering {
    const char *format_name;
    struct scope scope;
    bool keeps_all_shapes;
    bool wants_tree;
    bool takes_scrapes;
    int64_t jobs; /* threads; 0 for what the machine suits */
    struct team team;
    trace_visitor *visit; /* gets each trace, with its self times, in place of the summary */
    void *context;
};

struct haul {
    const char *first_path;
    struct inputs inputs;
    struct summary summary;
    struct entries entries;
    struct results results;
    scrape_list scrapes;
    size_t entries_file_count;
    size_t read_count;
    size_t failure_count;
    bool has_met_team; /* so no other process waits for this one */
};

/* Finds the files behind the paths. */
bool haul_find(struct haul *haul, const text_list *paths, struct document *document, struct error *err);

/* A file that cannot be read is named on stderr and counted, and the rest are read. What a folder holds in
 * no known format is skipped with a warning. */
bool haul_read(struct haul *haul, const struct gathering *gathering, struct document *document,
               struct error *err);

/* It is an error if `path`, which may be NULL, is an input that was not skipped. */
bool haul_protect(const struct haul *haul, const char *path, struct error *err);

void haul_free(struct haul *haul);
