#include "base/platform.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SECOND_NS INT64_C(1000000000)
enum { HUGE_PAGE_BYTES = 2 << 20 };

static struct timespec timespec_of(int64_t ns)
{
    return (struct timespec){ns / SECOND_NS, ns % SECOND_NS};
}

void platform_tune_allocator(void)
{
#ifdef M_MXFAST
    /* Otherwise glibc puts off merging the pieces of a freed JSON tree, until they have left the cache. */
    mallopt(M_MXFAST, 0);
    /* The parts of a trace come and go by the megabyte. Memory that went back would fault in again. */
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE_BYTES);
    mallopt(M_TRIM_THRESHOLD, 4 * HUGE_PAGE_BYTES);
    /* Otherwise a thread's heap grows a page at a time, and each time stops the other threads. */
    mallopt(M_TOP_PAD, 2 * HUGE_PAGE_BYTES);
#endif
}

size_t platform_fill_huge_pages(size_t size)
{
    enum { HEADER_BYTES = 64 };
    if (size < HUGE_PAGE_BYTES || size > SIZE_MAX / 2)
        return size;
    return ((size + HEADER_BYTES - 1) | (HUGE_PAGE_BYTES - 1)) + 1 - HEADER_BYTES;
}

/* The advice takes in the allocator's header, since a mapping that is split cannot be moved whole. */
void platform_ask_for_huge_pages(void *block, size_t size)
{
    if (size < HUGE_PAGE_BYTES)
        return;
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - before, size + before, MADV_HUGEPAGE);
}

void *platform_grow_mapping(void *bytes, size_t size, size_t new_size)
{
    return mremap(bytes, size, new_size, MREMAP_MAYMOVE);
}

int platform_reserve_file(int fd, size_t size)
{
    return posix_fallocate(fd, 0, (off_t)size);
}

int platform_open_memory_file(void)
{
    return memfd_create("laptime", MFD_CLOEXEC);
}

static int64_t ns_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec);
}

int64_t platform_modified_ns(const struct stat *status)
{
    return ns_of(status->st_mtim);
}

int64_t platform_changed_ns(const struct stat *status)
{
    return ns_of(status->st_ctim);
}

bool platform_random_bytes(void *bytes, size_t size)
{
    return getrandom(bytes, size, 0) == (ssize_t)size;
}

char *platform_own_path(void)
{
    return realpath("/proc/self/exe", NULL);
}

void platform_each_process(void (*visit)(void *context, pid_t pid), void *context)
{
    DIR *folder = opendir("/proc");
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            visit(context, pid);
    }
    closedir(folder);
}

pid_t platform_parent_of(pid_t pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%ld/stat", (long)pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    /* "PID (NAME) S PARENT", and a name may hold anything. */
    const char *rest = strrchr(text, ')');
    if (!rest || strlen(rest) < strlen(") S 1") || rest[2] == 'Z')
        return 0;
    return (pid_t)strtol(rest + strlen(") S "), NULL, 10);
}

int platform_call_on_one_cpu(int (*call)(void *context), void *context)
{
    cpu_set_t allowed;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)MAX(sched_getcpu(), 0), &one);
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || sched_setaffinity(0, sizeof one, &one) != 0)
        return errno;
    int result = call(context);
    sched_setaffinity(0, sizeof allowed, &allowed);
    return result;
}

int platform_take_signal(const sigset_t *signals, int64_t patience_ns, bool *is_from_terminal)
{
    siginfo_t info = {0};
    struct timespec patience = timespec_of(MAX(patience_ns, 0));
    int number = sigtimedwait(signals, &info, &patience);
    if (is_from_terminal)
        *is_from_terminal = info.si_code == SI_KERNEL;
    return MAX(number, 0);
}

int platform_open_socket(int family)
{
    return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int platform_open_timer(void)
{
    return timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
}

void platform_set_timer(int fd, int64_t when_ns)
{
    /* 0 would disarm it. */
    struct itimerspec when = {.it_value = timespec_of(MAX(when_ns, 1))};
    timerfd_settime(fd, TFD_TIMER_ABSTIME, &when, NULL);
}

bool platform_clear_timer(int fd)
{
    uint64_t expirations;
    return read(fd, &expirations, sizeof expirations) > 0;
}
