#include "read/formats.h"

#include "io/image.h"
#include "io/json_tree.h"
#include "io/lines.h"
#include "store/summary_file.h"

static enum likeness summary_sniff(struct slice head)
{
    return slice_starts_with(head, "laptime summary") ? CERTAIN : UNLIKE;
}

static const struct format summary_format = {"summary", summary_sniff, .is_summary = true};

/* Each is defined in its reader's file. The first that is certain of a file takes it. */
#define FORMATS(ROW)                                                                  \
    /* These two can start with a line feed and a brace, so they come before JSON. */ \
    ROW(xplane)                                                                       \
    ROW(mediapipe)                                                                    \
    ROW(nsys)                                                                         \
    ROW(chrome)                                                                       \
    ROW(nvbench)                                                                      \
    ROW(pytest_benchmark)                                                             \
    ROW(gbench)                                                                       \
    ROW(hyperfine)                                                                    \
    ROW(jmh)                                                                          \
    ROW(llama_bench)                                                                  \
    ROW(trtexec)                                                                      \
    ROW(vllm)                                                                         \
    ROW(levels_json)                                                                  \
    ROW(scrape)                                                                       \
    ROW(levels_csv)                                                                   \
    ROW(mlperf)                                                                       \
    ROW(perf_analyzer)                                                                \
    ROW(plain_csv)                                                                    \
    ROW(go)                                                                           \
    ROW(criterion)                                                                    \
    ROW(entries_csv)

#define DECLARE(name) extern const struct format name##_format;
#define POINT_AT(name) &name##_format,

FORMATS(DECLARE)
static const struct format *const formats[] = {&summary_format, FORMATS(POINT_AT)};

/* Files that people pass by mistake. */
static const struct {
    const char *magic;
    const char *advice;
} archives[] = {
    {"PK\x03\x04", "a zip archive or a workbook; unpack it, or save it as CSV"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it in: zstd -dc FILE | laptime report -"},
    {"\xfd\x37zXZ", "compressed with xz; pipe it in: xz -dc FILE | laptime report -"},
    {"BZh9", "compressed with bzip2; pipe it in: bzip2 -dc FILE | laptime report -"},
    {"\x1f\x8b", "compressed twice; pipe it in: gzip -dc FILE | laptime report -"},
    {"GGUF", "a model; see laptime model"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the file with git lfs pull"},
    {"graph_trace {",
     "a MediaPipe profile as text; laptime reads the binary form, which the profiler writes"},
    {"calculator_profiles {",
     "a MediaPipe profile as text; laptime reads the binary form, which the profiler writes"},
    {"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f",
     "a Riegeli container, which laptime does not read; give the .xplane.pb"},
    {"file,rank,process,thread,", "a table of spans from laptime export; report reads its JSON form"},
};

const struct format *format_named(const char *name, struct error *err)
{
    struct spelling spelling = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_is(name, formats[i]->name))
            return formats[i];
        spelling_offer(&spelling, formats[i]->name);
    }
    error_format(err, "no input format \"%s\"; did you mean \"%s\"?", name, spelling.nearest);
    return NULL;
}

static bool is_readable(const struct stream *stream, struct error *err)
{
    struct slice head = stream_window(stream);
    if (stream->is_last && slice_trim(head).size == 0) {
        if (inflater_ending(stream->inflater) != INPUT_WHOLE)
            return error_set(err, "the gzip data is damaged, and nothing can be read from it");
        return error_set(err, "the file is empty");
    }
    for (size_t i = 0; i < COUNT_OF(archives); i++) {
        if (slice_starts_with(head, archives[i].magic))
            return error_foreign(err, "%s", archives[i].advice);
    }
    if (slice_starts_with(head, "NVIDIA Tegra Profiler Report") ||
        (slice_ends_with(slice_of(stream->path), ".nsys-rep") && nsys_format.sniff(head) == UNLIKE))
        return error_foreign(
            err,
            "Nsight Systems' own format, which only it can read; convert it with: nsys export --type sqlite %s",
            stream->path);
    enum { TAR_MAGIC_OFFSET = 257 };
    if (head.size > TAR_MAGIC_OFFSET && memchr(head.bytes, '\0', TAR_MAGIC_OFFSET) &&
        text_starts_with(head.bytes + TAR_MAGIC_OFFSET, "ustar"))
        return error_foreign(err, "a tar archive; unpack it");
    return true;
}

static const struct format *detect(const struct stream *stream, struct error *err)
{
    if (!is_readable(stream, err))
        return NULL;
    const struct format *possible = NULL;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        enum likeness likeness = formats[i]->sniff(stream_window(stream));
        if (likeness == CERTAIN)
            return formats[i];
        if (likeness == POSSIBLE && !possible)
            possible = formats[i];
    }
    static const char *const models[] = {"*saved_model.pb", "*fingerprint.pb", "*.safetensors"};
    if (!possible)
        (void)error_foreign(err, text_matches_any(models, COUNT_OF(models), stream->path)
                                     ? "part of a model; see laptime model"
                                     : "not in a format that laptime reads (--help lists them)");
    return possible;
}

bool format_open(struct stream *stream, const char *path, const struct format **format,
                 struct progress *progress, struct error *err)
{
    if (!stream_open(stream, path, STREAM_WINDOW_BYTES, progress, err))
        return false;
    *format = *format ? *format : detect(stream, err);
    return *format != NULL;
}

struct document_reading {
    const struct format *format;
    struct source source;
    struct results *results;
};

static bool read_document(void *context, json_object *document, size_t index, struct error *err)
{
    struct document_reading *reading = context;
    reading->source.document_index = index;
    results_begin_numbered_run(reading->results, index);
    return reading->format->read_document(document, &reading->source, reading->results, err);
}

bool format_read_results(const struct format *format, struct stream *stream, const char *relative_path,
                         struct results *results, struct error *err)
{
    if (!stream_fill_all(stream, err) ||
        (format->read_text && !lines_check_limits(stream_window(stream), err)))
        return false;
    struct document_reading reading = {format, {stream->path, relative_path}, results};
    results_begin_file(results, relative_path != NULL);
    size_t before = results->mention_count;
    bool ok = format->read_text ? format->read_text(stream_window(stream), &reading.source, results, err)
                                : json_tree_each(stream_window(stream), read_document, &reading, err);
    return ok && (results->mention_count > before ||
                  error_set(err, "it holds no benchmarks (read as %s)", format->name));
}

bool format_read_summary(struct stream *stream, int64_t order, struct summary *into, struct error *err)
{
    struct image image;
    bool ok = image_load(&image, stream, err) && summary_decode(image_bytes(&image), order, into, err);
    image_free(&image);
    return ok;
}
