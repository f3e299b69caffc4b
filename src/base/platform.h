/* All that the program asks of Linux or its C libraries beyond POSIX, and the parts of POSIX that macOS
 * lacks. A port rewrites platform.c, and the library's lib/internal/platform.c. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Call it first. It only makes the program faster. */
void platform_tune_allocator(void);

/* A large size, raised to fill whole huge pages. The kernel aligns such a mapping, so they survive its moves.
 */
size_t platform_fill_huge_pages(size_t size);

/* For a block from malloc, if it is large. Page faults are otherwise a fifth of the time on a dense trace. */
void platform_ask_for_huge_pages(void *block, size_t size);

/* Grows an anonymous mapping, which may move. MAP_FAILED with errno on failure. */
void *platform_grow_mapping(void *bytes, size_t size, size_t new_size);

/* Sets space aside, so that writing to it cannot fail later. Gives 0 or an errno. */
int platform_reserve_file(int fd, size_t size);

/* An empty file that has no name and lives in memory. -1 with errno on failure. */
int platform_open_memory_file(void);

/* From 1970. An absurd date wraps around. */
int64_t platform_modified_ns(const struct stat *status);
int64_t platform_changed_ns(const struct stat *status);

/* At most 256. False if the system has none to give. */
bool platform_random_bytes(void *bytes, size_t size);

/* The running program's file, for the caller to free. NULL with errno on failure. */
char *platform_own_path(void);

/* Calls `visit` with every process of the system. */
void platform_each_process(void (*visit)(void *context, pid_t pid), void *context);

/* 0 if the process is gone, or is only waiting to be reaped. */
pid_t platform_parent_of(pid_t pid);

/* Keeps this thread to the CPU that it is on during the call. Gives its result, or else an errno. */
int platform_call_on_one_cpu(int (*call)(void *context), void *context);

/* Takes one of the blocked `signals`, or gives 0 when patience runs out. `is_from_terminal` may be NULL. */
int platform_take_signal(const sigset_t *signals, int64_t patience_ns, bool *is_from_terminal);

/* A stream socket that never blocks and is closed on exec. -1 with errno on failure. */
int platform_open_socket(int family);

/* A descriptor that becomes readable at the time that was set, on the clock of now_ns. -1 with errno on
 * failure. */
int platform_open_timer(void);
void platform_set_timer(int fd, int64_t when_ns);

/* Whether the timer had fired. It is then no longer readable. */
bool platform_clear_timer(int fd);
