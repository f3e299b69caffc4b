/* Runs a shell command in a process group of its own, so that all of it can be ended. */
#pragma once

#include "base/error.h"

#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/types.h>

/* How a command ended. child_run fills it. */
struct child_outcome {
    enum { CHILD_EXITED, CHILD_KILLED, CHILD_INTERRUPTED, CHILD_OUT_OF_TIME } ending;
    int code; /* the exit status, or the signal */
    int64_t wall_ns;
    int64_t cpu_ns; /* user and system time, with that of the children that it waited for */
};

/* One command. The caller sets the first three, and child_run fills the rest. */
struct child {
    const char *command;
    const char *stdout_path; /* a new file, as is the next */
    const char *stderr_path;
    struct child_outcome outcome;
    pid_t pid; /* 0 once it has ended */
};

/* How to wait for commands. */
struct child_watch {
    int64_t deadline_ns;         /* on the clock of now_ns */
    void (*tick)(void *context); /* called now and then */
    void *context;
};

/* Makes the attributes with which any child is spawned: it gets `mask`, and ignores no signal that only
 * laptime does. `flags` are added. The caller destroys them. */
void child_init_attributes(posix_spawnattr_t *attributes, const sigset_t *mask, short flags);

/* Runs the commands at once, with empty standard input. Several share one CPU, where the system allows that.
 * They are ended at the deadline, or on an interrupt, which the caller must be watching for. */
bool child_run(struct child *children, size_t count, const struct child_watch *watch, struct error *err);
