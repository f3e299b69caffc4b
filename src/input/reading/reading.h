/* The work behind input_set_read. Traces and summaries are read first, by several threads and perhaps several
 * processes. The rest follow in order on one thread, as do all messages, so the output does not depend on who
 * read what. */
#pragma once

#include "input/copies/duplicates.h"
#include "input/input_set.h"
#include "trace/read/mediapipe/mediapipe.h"

/* READ_FOREIGN is for a file that was found in a folder and is in no format that the verb reads. */
enum read_status { READ_PENDING, READ_DONE, READ_FOREIGN, READ_FAILED, READ_STATUS_COUNT };

/* What became of one input. */
struct outcome {
    const char *message; /* why it was not read; in the document's arena */
    enum read_status status;
};

/* What was read from a pipe, a MediaPipe run or another node's disk. It cannot be read a second time, so it
 * stays out of the sums until it is known to be no copy. */
struct held_summary {
    const char *name; /* in the document's arena */
    struct summary summary;
};

/* The state of one call of input_set_read, which fills it and frees it. */
struct reading {
    struct input_set *input_set;
    const struct input_options *input_options;
    const struct format *format; /* from --input-format, or NULL to recognise each file */
    struct document *document;
    struct progress progress;
    size_t jobs_for_file; /* how many threads each trace may have */
    struct mediapipe_logs logs;
    struct outcome *outcomes;        /* by input */
    ARRAY(struct outcome) elsewhere; /* of files that only other processes see */
    ARRAY(struct held_summary) held;
    struct first_files *visited; /* by fingerprint, the traces that the visitor has had */
};

/* Whether reading_read_spans takes it: a trace in one file, or a saved summary. */
static inline bool format_has_spans(const struct format *format)
{
    return format->trace || format->content == CONTENT_SUMMARY;
}

/* Initialises a trace to keep what the options ask for. */
void reading_start_trace(const struct reading *reading, struct trace *trace);

/* Applies the scope, and then summarises the trace into `into`, or gives it to the visitor. */
bool reading_use_trace(const struct reading *reading, struct trace *trace, const char *file,
                       const char *format, size_t order, struct summary *into, struct error *err);

/* Reads a trace or a saved summary into `into`. It may run on any thread, unless there is a visitor. `order`
 * is the input's place. */
bool reading_read_spans(const struct reading *reading, const struct format *format, struct stream *stream,
                        size_t order, struct summary *into, struct error *err);

/* Records what became of the input at `index`. `err` is read only if it is not `ok`. */
void reading_set_outcome(struct reading *reading, size_t index, bool ok, const struct error *err);

/* Reads the traces and summaries among every `stride`-th regular file from `first`, and sets their outcomes.
 */
void reading_in_parallel(struct reading *reading, size_t first, size_t stride);

/* A new, empty held summary. The pointer lasts until the next call. */
struct summary *reading_hold(struct reading *reading, const char *name);

/* Once all is read and the outcomes are counted: leaves out each input that repeats others' recordings, and
 * merges the held summaries that remain. */
bool reading_count_once(struct reading *reading, struct error *err);

/* Like reading_in_parallel, with the files shared among the MPI processes. The first process gets the merged
 * summary and all outcomes. */
bool reading_with_mpi(struct reading *reading, struct error *err);
