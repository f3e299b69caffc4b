/* Each thread that records holds a seat: a small number under which its share of every cell is kept. When it
 * ends, the next new thread takes the seat and adds to the same shares, so nothing is lost and memory follows
 * the threads alive at once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { LAP_CACHE_LINE = 64 };
#define LAP_NO_SEAT UINT32_MAX

struct lap_thread {
    uint32_t seat;
    uint32_t id; /* the kernel's, or 0 if it is not yet known */
    struct lap_ring *ring;
};

/* In this model a read is one instruction, also in a shared library. */
extern _Thread_local __attribute__((tls_model("initial-exec"))) struct lap_thread lap_this_thread;

/* The one lock for all that is slow. A fork waits for it. */
void lap_lock(void);
void lap_unlock(void);

/* These need the lock. The first is false if memory ran out. */
bool lap_take_seat(void);
void lap_in_child_after_fork(void (*handler)(void));

/* Zeroed, on cache lines of its own; NULL if memory ran out. */
void *lap_allocate_lines(uint64_t size);
