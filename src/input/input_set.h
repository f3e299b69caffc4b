/* All that a verb's inputs hold, and the options with which they are read. A zeroed input set is empty. */
#pragma once

#include "analysis/summary_parts.h"
#include "input/formats.h"
#include "input/inputs.h"
#include "metrics/entries.h"
#include "metrics/scrape_interval.h"
#include "mpi/communicator.h"
#include "output/document.h"
#include "summary/summary.h"
#include "trace/scope/scope.h"

/* Gets one trace, which is freed when it returns. */
typedef bool trace_visitor(void *context, struct trace *trace, const char *file, struct error *err);

/* The verb fills it and owns it. If it is zeroed, formats are recognised by content, and whole
 * traces are summarised. */
struct input_options {
    const char *format_name; /* from --input-format, or NULL */
    struct scope scope;      /* the part of each trace to use */
    bool keeps_all_shapes;
    struct summary_parts parts;
    bool takes_scrapes;               /* otherwise a scrape counts as a foreign file */
    bool takes_layers;                /* those of trtexec are operations, beside its results */
    int64_t jobs;                     /* threads; 0 for what the machine suits */
    struct communicator communicator; /* zeroed without MPI */
    trace_visitor *visit;             /* gets each trace, with its self times, in place of the summary */
    void *context;                    /* for `visit` */
    void (*on_failure)(const char *message); /* told of each file that cannot be read; or NULL */
};

/* As --jobs says, or else one for each core. Under MPI the processes are the workers, so it is 1. */
size_t input_options_thread_count(const struct input_options *input_options);

/* input_set_find lists the files, and input_set_read fills the rest. It owns all but the paths that were
 * given. */
struct input_set {
    const char *first_path; /* as it was given, for messages */
    struct inputs inputs;
    struct summary summary; /* of all traces and saved summaries */
    struct entries entries;
    struct results results;
    struct scrape_interval scrapes;
    size_t entries_file_count; /* CSV files of entries that were read */
    size_t read_count;         /* files of any format that were read */
    size_t failure_count;      /* files, and MediaPipe runs, that could not be read */
    bool has_exchanged;        /* the MPI exchange is over, so no other process waits for this one */
};

/* It is an error if `path`, which may be NULL, is an input that was not skipped. */
bool input_set_protect(const struct input_set *input_set, const char *path, struct error *err);

void input_set_free(struct input_set *input_set);
