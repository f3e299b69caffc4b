/* perf_analyzer's profile export, which lists every measured request. Making JSON of tensors would slow the
 * load, so each request goes to a scratch file as it is, and into the export when its level ends. */
#pragma once

#include "internal/json_writer.h"
#include "io/sink.h"
#include "load/export/tensors.h"
#include "load/levels.h"
#include "load/protocol.h"

#include <stdio.h>

/* export_open fills a zeroed one, which counts as closed. It must not move while it is open. */
struct export
{
    struct sink sink;
    struct lap_json json;          /* writes to the sink */
    const char *endpoint;          /* of a language model, or NULL; the session sets it */
    const struct secrets *secrets; /* to hide; the session sets it */
    double unfinished_level;       /* where the run ended early, or 0; the session sets it */
    FILE *spool;                   /* the scratch file */
    int failure;                   /* the errno value of the first failed read or write, or 0 */
    int64_t unix_offset_ns;        /* turns a time of now_ns into Unix time */
    size_t experiment_count;       /* levels begun */
    size_t request_count;          /* in the spool */
    ARRAY(int64_t) boundaries;     /* when the level's first window began, and when each ended */
    struct arena arena;
};

/* Refuses a path that exists. */
bool export_open(struct export *export, const char *path, struct error *err);

void export_begin_level(struct export *export, const struct load_plan *plan, double level);

/* Spools a request that has succeeded. Its payload must last until the level ends. */
void export_add_request(struct export *export, const struct exchange *exchange, int64_t due_ns,
                        const buffer *responses);

void export_add_window(struct export *export, int64_t start_ns, int64_t end_ns);
/* Moves the spooled requests into the export. */
void export_end_level(struct export *export);

/* Only now does the file appear, unless a write failed or no level began. */
bool export_close(struct export *export, struct error *err);
