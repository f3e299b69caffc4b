/* All that the library asks of Linux or its C libraries beyond POSIX. A port rewrites this and platform.c. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>

enum { LAP_THREAD_NAME_BYTES = 16 };

/* The folder whose entries are this process's open descriptors. */
#define LAP_DESCRIPTOR_FOLDER "/proc/self/fd"

/* The number by which the system and its profilers know the calling thread. */
uint32_t lap_platform_thread_id(void);
void lap_platform_thread_name(char name[LAP_THREAD_NAME_BYTES]);

/* Without its folder. */
const char *lap_platform_program_name(void);

/* getenv, but NULL in a program that runs with more rights than its caller has. */
const char *lap_platform_trusted_variable(const char *name);

/* Where a stream's bytes go. It is the first member of its owner's struct, and outlives the stream. */
struct lap_writer {
    bool (*write)(struct lap_writer *writer, const char *bytes, size_t size);
    void (*close)(struct lap_writer *writer); /* may be NULL */
};

/* A stream for one thread at a time. NULL if memory ran out. */
FILE *lap_platform_open_writer(struct lap_writer *writer);

/* fwrite for a stream that no other thread uses. It is inlined, since JSON is written in small pieces. */
static inline void lap_platform_write_unlocked(FILE *out, const char *bytes, size_t size)
{
    fwrite_unlocked(bytes, 1, size, out);
}

/* A stream socket that is closed on exec; -1 with errno on failure. It is inlined for liblaptime-http. */
static inline int lap_platform_open_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
}
