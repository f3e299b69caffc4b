#include "read/twins.h"

#include "base/id_map.h"
#include "read/formats.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

enum { HEAD_BYTES = 4096 };

/* Modulo 2^32, which is how gzip ends. */
static uint32_t content_size(const struct input *input)
{
    uint32_t size = htole32((uint32_t)input->size_bytes);
    int fd = slice_ends_with(slice_of(input->path), ".gz") ? open(input->path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return le32toh(size);
    bool has_size = pread(fd, &size, sizeof size, input->size_bytes - (off_t)sizeof size) == sizeof size;
    close(fd);
    return has_size ? le32toh(size) : 0;
}

/* False for anything but a trace. The results of a deterministic benchmark are alike, and yet separate runs.
 */
static bool append_head(buffer *key, const char *path)
{
    struct stream stream;
    const struct format *format = NULL;
    bool is_trace = format_open(&stream, path, &format, NULL, &(struct error){0}) && format->read_trace;
    if (is_trace)
        buffer_append(key, stream.next, MIN(stream_window(&stream).size, HEAD_BYTES));
    stream_close(&stream);
    return is_trace;
}

static bool has_more(struct stream *stream)
{
    while (stream->next == stream->end && !stream->is_last) {
        if (!stream_fill(stream, &(struct error){0}))
            return false;
    }
    return stream->next < stream->end;
}

static bool hold_same_bytes(const char *path, const char *other)
{
    struct stream a, b;
    bool is_same = stream_open(&a, path, STREAM_WINDOW_BYTES, NULL, &(struct error){0});
    is_same = stream_open(&b, other, STREAM_WINDOW_BYTES, NULL, &(struct error){0}) && is_same;
    while (is_same && has_more(&a) && has_more(&b)) {
        size_t size = MIN(stream_window(&a).size, stream_window(&b).size);
        is_same = memcmp(a.next, b.next, size) == 0;
        a.next += size;
        b.next += size;
    }
    is_same = is_same && !has_more(&a) && !has_more(&b) && a.is_last && b.is_last;
    stream_close(&a);
    stream_close(&b);
    return is_same;
}

/* Only files of one size are opened, and only those that start alike are read through. */
void twins_leave_out(struct inputs *inputs, text_list *notes)
{
    size_t count = inputs->files.count, twin_count = 0;
    struct id_map sizes = {0};
    uint32_t *size_ids = memory_new(count, sizeof *size_ids), *uses = memory_new(count, sizeof *uses);
    for (size_t i = 0; i < count; i++) {
        if (input_can_be_shared(&inputs->files.items[i]))
            uses[size_ids[i] = id_map_add(&sizes, content_size(&inputs->files.items[i]))]++;
    }

    struct pool keys = {0};
    text_list firsts = {0};
    buffer key = {0};
    const char *note = NULL;
    for (size_t i = 0; i < count; i++) {
        struct input *input = &inputs->files.items[i];
        key.count = 0;
        buffer_printf(&key, "%u ", size_ids[i]);
        if (!input_can_be_shared(input) || uses[size_ids[i]] < 2 || !append_head(&key, input->path))
            continue;
        uint32_t id = pool_intern(&keys, key.items, key.count);
        if (id >= firsts.count) {
            array_push(&firsts, input->path);
            continue;
        }
        input->is_left_out = hold_same_bytes(input->path, firsts.items[id]);
        if (input->is_left_out && twin_count++ == 0)
            note = arena_printf(&inputs->arena,
                                "a trace is given twice, and read once: %s has the same bytes as %s",
                                input->path, firsts.items[id]);
    }
    if (note)
        array_push(notes, twin_count == 1
                              ? note
                              : arena_printf(&inputs->arena, "%s; so too %zu more", note, twin_count - 1));
    array_free(&key);
    array_free(&firsts);
    pool_free(&keys);
    id_map_free(&sizes);
    free(size_ids);
    free(uses);
}
