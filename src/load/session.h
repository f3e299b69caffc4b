/* One run of `laptime load`: from the user's settings to a report. */
#pragma once

#include "load/inputs/shared_memory.h"
#include "load/llm/set_up.h"
#include "load/measure.h"
#include "net/tls.h"

enum tensor_format { TENSORS_AS_SERVER_TAKES, TENSORS_BINARY, TENSORS_JSON };

/* All that the user chose. The command line fills it and owns it, and it must outlive the session. */
struct load_settings {
    struct load_plan plan;
    const char *intervals_path; /* a file of gaps between requests, or NULL */
    int64_t timeout_ns;         /* 0 to follow the server's pace */
    int64_t max_in_flight;      /* 0 for the default, or fewer if the limit on open files demands it */

    const struct protocol *protocol;
    const char *url;
    text_list headers;
    struct tls_options tls;
    struct grpc_options grpc;
    bool uses_tls;     /* even without https:// */
    bool is_streaming; /* all requests go on one gRPC stream */
    bool logs_traffic;

    const char *model;   /* may be NULL for a language model */
    const char *version; /* NULL for the server's choice */
    struct model_options model_options;
    struct dataset_options dataset;
    struct sequence_options sequences;
    text_list parameters; /* "NAME:VALUE:TYPE" */
    enum tensor_format input_format;
    enum tensor_format output_format;
    int64_t output_memory_bytes; /* shared memory for an output of unknown size */
    bool uses_shared_memory;
    bool forces_sync; /* latency must be stable too, even of a sequence model */
    struct llm_settings llm;

    bool collects_metrics;
    const char *metrics_url; /* NULL for port 8002 of the server's host, or a language model's /metrics */
    struct tls_options metrics_tls;
    int64_t metrics_interval_ms;
    const char *export_path; /* NULL for no profile export */
};

/* Owns every part of a run. The parts point at each other, so it must not move. A zeroed session is
 * closed. */
struct session {
    struct load_report report;
    struct loop loop;
    struct client client;
    struct model model;
    struct dataset dataset;
    struct requests requests;
    struct sequences sequences;
    struct shared_memory shared_memory;
    struct server_metrics server_metrics;
    struct export export;
    struct generator generator;
    struct llm llm;
};

/* Learns the model and prepares the requests. Close the session whatever the result. */
bool session_open(struct session *session, const struct load_settings *settings, struct error *err);

/* Fills the report. False only if the export could not be written. */
bool session_run(struct session *session, struct observer observer, const struct mpi_plugin *mpi,
                 struct error *err);

void session_close(struct session *session);
