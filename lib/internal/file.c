#include "internal/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 1000 };

static int write_and_close(int fd, const char *bytes, size_t size, bool sync)
{
    int failure = 0;
    while (size > 0 && !failure) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            failure = errno;
        }
    }
    if (!failure && sync && fsync(fd) != 0)
        failure = errno;
    if (close(fd) != 0 && !failure)
        failure = errno;
    return failure;
}

/* Not mkstemp, which ignores the umask. The name is hidden, so a folder of inputs never includes it. */
static int create_beside(const char *path, mode_t mode, char temporary[PATH_MAX])
{
    const char *slash = strrchr(path, '/');
    int folder_length = slash ? (int)(slash + 1 - path) : 0;
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%.*s.laptime-%ld-%d", folder_length, path, (long)getpid(),
                     attempt) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return -1;
        }
        int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
    return -1;
}

int lap_file_replace(const char *path, const void *bytes, size_t size)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode)) {
        int fd = open(path, O_WRONLY | O_CLOEXEC);
        return fd < 0 ? errno : write_and_close(fd, bytes, size, false);
    }

    char target[PATH_MAX];
    if (exists && (access(path, W_OK) != 0 || !realpath(path, target)))
        return errno;
    path = exists ? target : path;

    char temporary[PATH_MAX];
    int fd = create_beside(path, exists ? 0600 : 0666, temporary);
    if (fd < 0)
        return errno;
    if (exists)
        fchmod(fd, old.st_mode & 0777);
    int failure = write_and_close(fd, bytes, size, true);
    if (!failure && rename(temporary, path) != 0)
        failure = errno;
    if (failure)
        unlink(temporary);
    return failure;
}
