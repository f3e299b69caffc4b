#include "io/csv/streamed_csv.h"

#include "base/input_limits.h"

#include <strings.h>

bool streamed_csv_header_has(struct slice header, const char *name)
{
    size_t size = strlen(name);
    for (size_t i = 0; i + size <= header.size; i++) {
        if ((header.bytes[i] | ' ') == (name[0] | ' ') && strncasecmp(header.bytes + i, name, size) == 0)
            return true;
    }
    return false;
}

struct slice streamed_csv_find_header(struct slice head, const char *name, const char *other_name)
{
    enum { LONGEST_FIRST_LINE = 4096 };
    struct slice first = {head.bytes, 0};
    while (first.size < MIN(head.size, LONGEST_FIRST_LINE) && !csv_is_line_end(head.bytes[first.size]))
        first.size++;
    if (first.size < LONGEST_FIRST_LINE && streamed_csv_header_has(first, name) &&
        streamed_csv_header_has(first, other_name))
        return first;
    /* After a long log, only the producer's own spelling is quick to find. */
    const char *end = head.bytes + head.size;
    for (const char *at = head.bytes; at < end;) {
        const char *start = memmem(at, (size_t)(end - at), name, strlen(name));
        if (!start)
            break;
        for (at = start; at < end && !csv_is_line_end(*at);)
            at++;
        while (start > head.bytes && !csv_is_line_end(start[-1]))
            start--;
        if (slice_contains(slice_between(start, at), other_name))
            return slice_between(start, at);
    }
    return (struct slice){head.bytes, 0};
}

bool streamed_csv_start(struct streamed_csv *csv, struct slice header)
{
    size_t first_name_size = strcspn(header.bytes, ",;\t");
    if (first_name_size >= header.size || header.bytes[first_name_size] == '\0')
        return error_foreign(csv->err, "it lacks the header of that format");
    csv->split.delimiter = header.bytes[first_name_size];
    csv->split.skips_spaces = true;
    csv->stream->next = header.bytes;
    return streamed_csv_next(csv);
}

static bool is_blank(const struct streamed_csv *csv)
{
    array_for_each (cell, &csv->split.cells) {
        if (cell->size)
            return false;
    }
    return true;
}

bool streamed_csv_next(struct streamed_csv *csv)
{
    struct stream *stream = csv->stream;
    while (!csv->has_failed) {
        while (csv_is_line_end(*stream->next))
            stream->next++;
        const char *end = csv_split_row(&csv->split, stream->next, stream->end);
        csv->offset = stream_offset(stream, stream->next);
        if (csv->split.cells.count > LIMIT_DOCUMENT_VALUES || end - stream->next > LIMIT_STRING_BYTES) {
            csv->has_failed = true;
            return error_set(csv->err, "byte %lld: a row is longer than the limit of %d MiB or %d fields",
                             (long long)csv->offset, LIMIT_STRING_BYTES / MIB, LIMIT_DOCUMENT_VALUES);
        }
        if (end == stream->end && !stream->is_last) {
            csv->has_failed = !stream_fill(stream, csv->err);
            continue;
        }
        if (end == stream->next)
            return false;
        /* In place, since the row is not read again. */
        csv_split_undouble(&csv->split, stream->window);
        csv->is_unfinished = end == stream->end;
        /* The file was cut within this cell. */
        if (csv->split.is_in_quotes)
            csv->split.cells.count--;
        stream->next = end;
        if (!is_blank(csv))
            return true;
    }
    return false;
}

int streamed_csv_column(const struct streamed_csv *csv, const char *name)
{
    for (size_t i = 0; i < csv->split.cells.count; i++) {
        struct slice cell = slice_trim(csv->split.cells.items[i]);
        if (cell.size == strlen(name) && strncasecmp(cell.bytes, name, cell.size) == 0)
            return (int)i;
    }
    return STREAMED_CSV_NO_COLUMN;
}
