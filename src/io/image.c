#include "io/image.h"

#include "base/input_limits.h"
#include "io/proto.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LEAST_RELEASED_BYTES = MIB };

static bool map(struct image *image, size_t size, struct error *err)
{
    size += PROTO_PADDING;
    void *bytes = image->bytes ? mremap(image->bytes, image->mapped_size, size, MREMAP_MAYMOVE)
                               : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_NORESERVE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED)
        return error_set(err, "cannot hold the file in memory: %s", strerror(errno));
    image->bytes = bytes;
    image->mapped_size = size;
    return true;
}

/* The file lies over anonymous memory, which pads it. */
static bool map_file(struct image *image, int fd, size_t size, struct error *err)
{
    image->size = size;
    return map(image, size, err) && (size == 0 ||
                                     mmap(image->bytes, size, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED, fd, 0) != MAP_FAILED ||
                                     error_set(err, "cannot map the file: %s", strerror(errno)));
}

bool image_map(struct image *image, const char *path, struct error *err)
{
    *image = (struct image){0};
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(err, "%s", strerror(errno));
    bool ok = fstat(fd, &status) == 0 && S_ISREG(status.st_mode)
                  ? map_file(image, fd, (size_t)status.st_size, err)
                  : error_set(err, "not a regular file");
    close(fd);
    return ok;
}

bool image_load(struct image *image, struct stream *stream, struct error *err)
{
    *image = (struct image){0};
    if (stream->plain_fd >= 0)
        return map_file(image, stream->plain_fd, (size_t)stream->file_bytes, err);
    for (;;) {
        struct slice window = stream_window(stream);
        size_t size = image->size + window.size;
        if (size > LIMIT_IMAGE_BYTES)
            return error_set(
                err,
                "larger than the limit of %d GiB for a binary format in gzip or a pipe; give the plain file",
                (int)(LIMIT_IMAGE_BYTES >> 30));
        if (size + PROTO_PADDING > image->mapped_size && !map(image, size + size / 2, err))
            return false;
        memcpy(image->bytes + image->size, window.bytes, window.size);
        image->size = size;
        if (stream->is_last)
            break;
        stream->next = stream->end;
        if (!stream_fill(stream, err))
            return false;
    }
    image->ending = inflater_ending(stream->inflater);
    return image->ending != INPUT_GZIP_CORRUPT || error_set(err, "the gzip data is corrupt");
}

void image_release(const struct image *image, struct slice part)
{
    if (part.size < LEAST_RELEASED_BYTES)
        return;
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)part.bytes % page;
    madvise(image->bytes + (part.bytes - image->bytes) + skipped, (part.size - skipped) / page * page,
            MADV_DONTNEED);
}

void image_free(struct image *image)
{
    if (image->bytes)
        munmap(image->bytes, image->mapped_size);
    *image = (struct image){0};
}
