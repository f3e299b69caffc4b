/* Preloaded, it fails allocation number LAPTIME_FAIL_FROM and those up to LAPTIME_FAIL_TO. Without them it
 * prints the number of allocations at exit. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#pragma GCC visibility push(default)

void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *old, size_t size) __asm__("__libc_realloc");

static atomic_long count;
static long first, last;

/* The loader runs this after the constructors of the program's libraries, which cannot report a failure. */
__attribute__((constructor)) static void start(void)
{
    const char *from = getenv("LAPTIME_FAIL_FROM"), *to = getenv("LAPTIME_FAIL_TO");
    count = 0;
    first = from ? strtol(from, NULL, 10) : 0;
    last = to ? strtol(to, NULL, 10) : 0;
}

__attribute__((destructor)) static void finish(void)
{
    if (!first)
        fprintf(stderr, "%ld\n", (long)count);
}

static bool fails(void)
{
    long number = ++count;
    errno = number >= first && number <= last ? ENOMEM : errno;
    return number >= first && number <= last;
}

void *malloc(size_t size)
{
    return fails() ? NULL : real_malloc(size);
}

void *calloc(size_t items, size_t size)
{
    return fails() ? NULL : real_calloc(items, size);
}

void *realloc(void *old, size_t size)
{
    return fails() ? NULL : real_realloc(old, size);
}
