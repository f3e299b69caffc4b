/* All that laptime asks of MPI. It lives in a plug-in, so that laptime starts where MPI is not installed. A
 * call that fails ends the whole job, with MPI's own message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MPI_PLUGIN_FILE "laptime_mpi.so"
#define MPI_PLUGIN_SYMBOL "laptime_mpi_1"

struct mpi_plugin {
    void (*start)(int *rank, int *size);
    /* `all` gets every process's `size` bytes, by rank. */
    void (*exchange)(const void *mine, void *all, size_t size);
    void (*send_to_first)(const char *bytes, size_t size);
    /* The caller frees the bytes. NULL if memory ran out. */
    char *(*receive)(int rank, size_t *size);
    /* A vote is over once every process has cast one. */
    void (*cast_vote)(bool is_yes);
    bool (*is_vote_over)(bool *is_unanimous);
    void (*finish)(void);
    void (*abort)(int status);
};
