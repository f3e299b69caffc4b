/* What one process of the host did that can keep a device, or the step, waiting. */
#pragma once

#include "analysis/context.h"

/* The causes up to STALL_COLD_START are times in which the host did something. */
enum { HOST_CAUSE_COUNT = STALL_COLD_START + 1 };

/* A synchronising call, or a blocking copy. */
struct host_sync {
    const struct span *call;
    int64_t wait_ns;
    int64_t idle_ns; /* of devices, that is blamed on it */
    uint32_t thread;
};

typedef ARRAY(struct host_sync) sync_list;

/* host_activity_find fills it. It points into the trace. */
struct host_activity {
    uint32_t process; /* or ANY_PROCESS */
    bool *drives;     /* by thread: it runs the steps or, without steps, is not idle */
    /* Each holds the times of its cause and of those before it, so that an instant has only the first. */
    struct intervals causes[HOST_CAUSE_COUNT];
    const char *subjects[HOST_CAUSE_COUNT]; /* NULL where a cause has none */
    sync_list syncs;                        /* in order of end */
};

/* It also marks the steps that compile again. */
void host_activity_find(struct analysis_context *analysis, uint32_t process, struct host_activity *host);

void host_activity_free(struct host_activity *host);
