#include "results/read/reader.h"

#include "io/json/json_tree.h"
#include "io/lines.h"

/* What read_document needs while json_tree_each walks a file. */
struct document_reading {
    const struct results_reader *reader;
    struct source source;
    struct results *results;
    size_t log_count; /* documents so far that were lines of log */
};

static bool is_log_record(const struct results_reader *reader, json_object *document)
{
    static const char *const keys[] = {"level", "levelname", "severity", "msg", "message", "event"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (json_tree_get(document, keys[i]))
            return reader->id.sniff(slice_of(json_tree_compact(document))) == UNLIKE;
    }
    return false;
}

/* False for a line of log, which is no run. */
static bool begin_document(struct document_reading *reading, json_object *document, size_t index)
{
    if (is_log_record(reading->reader, document)) {
        reading->log_count++;
        return false;
    }
    reading->source.document_index = index - reading->log_count;
    results_begin_numbered_run(reading->results, reading->source.document_index);
    return true;
}

static bool read_document(void *context, json_object *document, size_t index, struct error *err)
{
    struct document_reading *reading = context;
    return !begin_document(reading, document, index) ||
           reading->reader->read_document(document, &reading->source, reading->results, err);
}

static bool walk_document(void *context, struct slice document, size_t index, struct error *err)
{
    struct document_reading *reading = context;
    struct error ignored;
    json_object *stranger = NULL;
    if (reading->reader->id.sniff(document) == UNLIKE)
        stranger = json_tree_parse(document, &ignored);
    bool is_run = begin_document(reading, stranger, index);
    json_object_put(stranger);
    return !is_run || reading->reader->walk_document(document, &reading->source, reading->results, err);
}

bool results_read(const struct results_reader *reader, struct stream *stream, const char *relative_path,
                  struct results *results, struct error *err)
{
    if (!stream_fill_all(stream, err) ||
        (reader->read_text && !lines_check_limits(stream_window(stream), err)))
        return false;
    struct document_reading reading = {reader, {stream->path, relative_path}, results};
    results_begin_file(results, relative_path != NULL);
    array_push(&results->paths, results_text(results, stream->path));
    size_t before = results->mention_count;
    bool ok;
    if (reader->read_text)
        ok = reader->read_text(stream_window(stream), &reading.source, results, err);
    else if (reader->walk_document)
        ok = json_tree_each_text(stream_window(stream), walk_document, &reading, err);
    else
        ok = json_tree_each(stream_window(stream), read_document, &reading, err);
    if (ok && results->mention_count == before)
        return error_set(err, "it holds no benchmarks (read as %s)", reader->id.name);
    return ok;
}
