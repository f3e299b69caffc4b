#include "io/sink.h"

#include "base/interrupt.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
    struct sink *sink = cookie;
    if (!sink->failure && gzfwrite(bytes, 1, size, sink->gzip) != size)
        sink->failure = errno ? errno : EIO;
    return (ssize_t)size;
}

static bool fail(const struct sink *sink, int failure, struct error *err)
{
    return error_set(err, "%s: %s", sink->path ? sink->path : "standard output", strerror(failure));
}

bool sink_open(struct sink *sink, const char *path, bool compresses, struct error *err)
{
    *sink = (struct sink){.path = path, .file.fd = STDOUT_FILENO};
    interrupt_removes(sink->file.temporary);
    int failure = path ? lap_file_begin(&sink->file, path) : 0;
    if (failure) {
        interrupt_removes(NULL);
        return fail(sink, failure, err);
    }
    sink->gzip = memory_check(gzdopen(fcntl(sink->file.fd, F_DUPFD_CLOEXEC, 0), compresses ? "wb3" : "wbT"));
    sink->out = memory_check(fopencookie(sink, "w", (cookie_io_functions_t){.write = write_bytes}));
    __fsetlocking(sink->out, FSETLOCKING_BYCALLER);
    return true;
}

const char *sink_temporary_path(const struct sink *sink)
{
    return *sink->file.temporary ? sink->file.temporary : NULL;
}

bool sink_close(struct sink *sink, bool is_whole, struct error *err)
{
    fclose(sink->out);
    if (gzclose_w(sink->gzip) != Z_OK && !sink->failure)
        sink->failure = errno ? errno : EIO;
    int failure =
        sink->path ? lap_file_finish(&sink->file, is_whole ? sink->failure : ECANCELED) : sink->failure;
    interrupt_removes(NULL);
    return !is_whole || !failure || fail(sink, failure, err);
}
