#include "load/export.h"

#include "base/clock.h"

#include <laptime/laptime.h>

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LENGTH_PREFIX_BYTES = 4 };

/* The spool holds requests, each followed by its responses, each followed by its outputs, each followed by
 * its name and bytes. */
struct spooled_request {
    struct payload *payload;
    int64_t due_ns;
    uint64_t sequence_id;
    size_t inputs_size; /* of its own, which follow the draft */
    size_t draft_size;
};

struct spooled_response {
    int64_t at_ns;
    size_t output_count;
};

struct spooled_output {
    const struct datatype *type;
    size_t name_size, size;
};

/* Beside the export, since /tmp may be memory. */
static FILE *open_spool(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    char *name = arena_printf(arena, "%.*s.laptime-XXXXXX", slash ? (int)(slash + 1 - path) : 0, path);
    int fd = mkstemp(name);
    if (fd < 0)
        return NULL;
    unlink(name);
    return memory_check(fdopen(fd, "w+"));
}

bool export_open(struct export *export, const char *path, struct error *err)
{
    if (lstat(path, &(struct stat){0}) == 0)
        return error_set(err, "%s: it exists, and --profile-export-file does not overwrite", path);
    if (!sink_open(&export->sink, path, false, err))
        return false;
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    export->unix_offset_ns = wall.tv_sec * NS_PER_SECOND + wall.tv_nsec - now_ns();
    fputs("{\"experiments\":[", export->sink.out);
    export->spool = open_spool(&export->arena, path);
    return export->spool || error_set(err, "%s: no scratch file beside it: %s", path, strerror(errno));
}

/* genai-perf looks a level up by its text: a rate has a point, and sessions and schedules are the rate 0.0.
 */
void export_begin_level(struct export *export, const struct load_plan *plan, double level)
{
    bool is_scripted = plan->has_sessions || plan->has_fixed_schedule,
         is_rate = is_scripted || plan->mode != LOAD_CONCURRENCY;
    char value[32];
    snprintf(value, sizeof value, "%.15g", is_scripted ? 0 : level);
    fprintf(export->sink.out, "%s{\"experiment\":{\"mode\":\"%s\",\"value\":%s%s},\"requests\":[",
            export->experiment_count++ ? "," : "", is_rate ? "request_rate" : "concurrency", value,
            is_rate && !strpbrk(value, ".e") ? ".0" : "");
    export->request_count = export->boundaries.count = 0;
}

static void append_member(buffer *json, bool is_first, const char *name, const struct datatype *type,
                          struct slice bytes)
{
    buffer_append_text(json, is_first ? "" : ",");
    json_tree_append_string(json, slice_of(name));
    buffer_append_text(json, ":");
    if (type->form == TYPE_BYTES || bytes.size == 0) {
        json_tree_append_string(json, slice_between(bytes.bytes + MIN(bytes.size, LENGTH_PREFIX_BYTES),
                                                    bytes.bytes + bytes.size));
        return;
    }
    bool is_array = bytes.size > type->size;
    buffer_append_text(json, is_array ? "[" : "");
    tensor_write_json(json, type, bytes);
    buffer_append_text(json, is_array ? "]" : "");
}

void export_add_response(buffer *draft, int64_t at_ns, const struct tensor *outputs, size_t count)
{
    struct spooled_response response = {at_ns, count};
    buffer_append(draft, (const char *)&response, sizeof response);
    for (size_t i = 0; i < count; i++) {
        struct spooled_output output = {outputs[i].type, strlen(outputs[i].name) + 1, outputs[i].bytes.size};
        buffer_append(draft, (const char *)&output, sizeof output);
        buffer_append(draft, outputs[i].name, output.name_size);
        buffer_append(draft, outputs[i].bytes.bytes, output.size);
    }
}

static void note_failure(struct export *export, bool ok)
{
    if (!ok && !export->failure)
        export->failure = errno ? errno : EIO;
}

void export_add_request(struct export *export, const struct exchange *exchange, int64_t due_ns,
                        const buffer *draft)
{
    struct spooled_request request = {exchange->payload, due_ns, exchange->sequence.id,
                                      exchange->own_inputs.count, draft->count};
    note_failure(export, fwrite(&request, sizeof request, 1, export->spool) == 1 &&
                             fwrite(buffer_text(draft), 1, draft->count, export->spool) == draft->count &&
                             fputs(buffer_text(&exchange->own_inputs), export->spool) != EOF);
    export->request_count++;
}

static void describe_responses(const struct export *export, const buffer *draft, buffer *times,
                               buffer *outputs)
{
    for (const char *at = buffer_text(draft), *end = at + draft->count; at < end;) {
        struct spooled_response response;
        memcpy(&response, at, sizeof response);
        at += sizeof response;
        const char *comma = times->count ? "," : "";
        buffer_printf(times, "%s%" PRId64, comma, response.at_ns + export->unix_offset_ns);
        buffer_printf(outputs, "%s{", comma);
        for (size_t i = 0; i < response.output_count; i++) {
            struct spooled_output output;
            memcpy(&output, at, sizeof output);
            const char *name = at + sizeof output;
            append_member(outputs, i == 0, name, output.type,
                          (struct slice){name + output.name_size, output.size});
            at = name + output.name_size + output.size;
        }
        buffer_append_text(outputs, "}");
    }
}

static const char *describe_inputs(struct arena *arena, const struct payload *payload)
{
    buffer json = {0};
    for_each (input, payload->inputs, payload->input_count) {
        buffer bytes = {0};
        for (size_t i = 0; i < input->item_count; i++)
            buffer_append(&bytes, input->items[i].bytes, input->items[i].size);
        append_member(&json, input == payload->inputs, input->name, input->type, buffer_slice(&bytes));
        array_free(&bytes);
    }
    return buffer_finish(&json, arena);
}

static void write_request(struct export *export, const struct spooled_request *request, const buffer *draft)
{
    struct payload *payload = request->payload;
    if (!payload->exported_inputs)
        payload->exported_inputs = describe_inputs(&export->arena, payload);
    fprintf(export->sink.out, "{\"timestamp\":%" PRId64, request->due_ns + export->unix_offset_ns);
    if (request->sequence_id)
        fprintf(export->sink.out, ",\"sequence_id\":%" PRIu64, request->sequence_id);
    buffer times = {0}, outputs = {0};
    describe_responses(export, draft, &times, &outputs);
    const char *const pieces[] = {",\"request_inputs\":{",
                                  request->inputs_size ? draft->items + draft->count
                                                       : payload->exported_inputs,
                                  "},\"response_timestamps\":[",
                                  buffer_text(&times),
                                  "],\"response_outputs\":[",
                                  buffer_text(&outputs),
                                  "]}"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        note_failure(export, fputs(pieces[i], export->sink.out) != EOF);
    array_free(&times);
    array_free(&outputs);
}

static void empty_spool(struct export *export)
{
    buffer draft = {0};
    note_failure(export, fseek(export->spool, 0, SEEK_SET) == 0);
    for (size_t i = 0; i < export->request_count && !export->failure; i++) {
        struct spooled_request request = {0};
        note_failure(export, fread(&request, sizeof request, 1, export->spool) == 1);
        size_t size = request.draft_size + request.inputs_size;
        array_reserve(&draft, size + 1);
        note_failure(export, fread(draft.items, 1, size, export->spool) == size);
        draft.items[size] = '\0';
        draft.count = request.draft_size;
        fputs(i ? "," : "", export->sink.out);
        if (!export->failure)
            write_request(export, &request, &draft);
    }
    note_failure(export, fseek(export->spool, 0, SEEK_SET) == 0);
    array_free(&draft);
}

void export_add_window(struct export *export, int64_t start_ns, int64_t end_ns)
{
    if (export->boundaries.count == 0)
        array_push(&export->boundaries, start_ns);
    array_push(&export->boundaries, end_ns);
}

void export_end_level(struct export *export)
{
    empty_spool(export);
    fputs("],\"window_boundaries\":[", export->sink.out);
    array_for_each (ns, &export->boundaries)
        fprintf(export->sink.out, "%s%" PRId64, ns == export->boundaries.items ? "" : ",",
                *ns + export->unix_offset_ns);
    fputs("]}", export->sink.out);
}

bool export_close(struct export *export, struct error *err)
{
    if (!export->sink.out)
        return true;
    buffer endpoint = {0};
    json_tree_append_string(&endpoint, slice_of(export->endpoint ? export->endpoint : ""));
    fprintf(export->sink.out, "],\"version\":\"laptime %s\",\"service_kind\":\"%s\",\"endpoint\":%s}\n",
            lap_version(), export->endpoint ? "openai" : "triton", endpoint.items);
    array_free(&endpoint);
    export->sink.failure = export->sink.failure ? export->sink.failure : export->failure;
    bool ok = sink_close(&export->sink, export->experiment_count > 0, err);
    if (export->spool)
        fclose(export->spool);
    export->sink.out = NULL;
    array_free(&export->boundaries);
    arena_free(&export->arena);
    return ok;
}
