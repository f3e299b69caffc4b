/* Measures one level of load, in windows until they agree, or as a fixed number of requests. */
#pragma once

#include "base/progress.h"
#include "load/generator/generator.h"
#include "load/server/server_metrics.h"
#include "mpi/plugin.h"

/* Callbacks that report a measurement as it goes. None may be NULL. */
struct observer {
    void (*on_level_start)(void *context, double level);
    void (*on_pass)(void *context, const struct pass *pass);
    void (*on_level_end)(void *context, const struct load_level *level);
    void *context;
};

/* What measuring any level needs. session_run fills it, and it borrows all that it points to. */
struct meter {
    struct load_report *report;
    struct generator *generator;
    const struct model *model;
    struct server_metrics *server_metrics; /* or NULL */
    struct observer observer;
    struct progress progress;
    const struct mpi_plugin *mpi; /* or NULL */
};

/* Adds the level to the report. NULL if an interrupt came first. */
const struct load_level *measure_level(struct meter *meter, double value);

/* After an interrupt, a lost server or a failed export. */
bool meter_must_stop(const struct meter *meter);

/* Under MPI, waits until every process has come to a barrier, and keeps up any load meanwhile. Returns
 * whether all have ended their sweeps. */
bool meter_barrier(struct meter *meter, bool has_ended);
