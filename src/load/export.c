#include "load/export.h"

#include "base/units.h"

#include <laptime/laptime.h>

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

enum { LENGTH_PREFIX_BYTES = 4 };

bool export_open(struct export *export, const char *path, struct error *err)
{
    export->file = fopen(path, "wxe");
    if (!export->file)
        return error_set(err, "%s: %s", path,
                         errno == EEXIST ? "it exists, and --profile-export-file does not overwrite"
                                         : strerror(errno));
    export->path = path;
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    export->unix_offset_ns = wall.tv_sec * NS_PER_SECOND + wall.tv_nsec - now_ns();
    fputs("{\"experiments\":[", export->file);
    return true;
}

void export_begin_level(struct export *export, enum load_mode mode, double level)
{
    fprintf(export->file, "%s{\"experiment\":{\"mode\":\"%s\",\"value\":%.15g},\"requests\":[",
            export->experiment_count++ ? "," : "", mode == LOAD_CONCURRENCY ? "concurrency" : "request_rate",
            level);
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

void export_add_response(const struct export *export, struct export_draft *draft, int64_t at_ns,
                         const struct tensor *outputs, size_t count)
{
    const char *comma = draft->times.count ? "," : "";
    buffer_printf(&draft->times, "%s%" PRId64, comma, at_ns + export->unix_offset_ns);
    buffer_printf(&draft->outputs, "%s{", comma);
    for (size_t i = 0; i < count; i++)
        append_member(&draft->outputs, i == 0, outputs[i].name, outputs[i].type, outputs[i].bytes);
    buffer_append_text(&draft->outputs, "}");
}

static const char *describe_inputs(struct arena *arena, const struct payload *payload)
{
    buffer json = {0};
    for (const struct request_input *input = payload->inputs; input < payload->inputs + payload->input_count;
         input++) {
        buffer bytes = {0};
        for (size_t i = 0; i < input->item_count; i++)
            buffer_append(&bytes, input->items[i].bytes, input->items[i].size);
        append_member(&json, input == payload->inputs, input->name, input->type, buffer_slice(&bytes));
        array_free(&bytes);
    }
    return buffer_finish(&json, arena);
}

void export_add_request(struct export *export, const struct exchange *exchange, int64_t due_ns,
                        const struct export_draft *draft)
{
    struct payload *payload = exchange->payload;
    if (!payload->exported_inputs)
        payload->exported_inputs = describe_inputs(&export->arena, payload);
    fprintf(export->file, "%s{\"timestamp\":%" PRId64, export->request_count++ ? "," : "",
            due_ns + export->unix_offset_ns);
    if (exchange->sequence.id)
        fprintf(export->file, ",\"sequence_id\":%" PRIu64, exchange->sequence.id);
    const char *const pieces[] = {",\"request_inputs\":{",
                                  payload->exported_inputs,
                                  "},\"response_timestamps\":[",
                                  buffer_text(&draft->times),
                                  "],\"response_outputs\":[",
                                  buffer_text(&draft->outputs),
                                  "]}"};
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        if (fputs(pieces[i], export->file) == EOF && !export->failure)
            export->failure = errno;
    }
}

void export_add_window(struct export *export, int64_t start_ns, int64_t end_ns)
{
    if (export->boundaries.count == 0)
        array_push(&export->boundaries, start_ns);
    array_push(&export->boundaries, end_ns);
}

void export_end_level(struct export *export)
{
    fputs("],\"window_boundaries\":[", export->file);
    array_for_each (ns, &export->boundaries)
        fprintf(export->file, "%s%" PRId64, ns == export->boundaries.items ? "" : ",",
                *ns + export->unix_offset_ns);
    fputs("]}", export->file);
}

bool export_close(struct export *export, struct error *err)
{
    if (!export->file)
        return true;
    fprintf(export->file, "],\"version\":\"laptime %s\",\"service_kind\":\"triton\",\"endpoint\":\"\"}\n",
            lap_version());
    int failure = export->failure || !ferror(export->file) ? export->failure : EIO;
    if (fclose(export->file) != 0 && !failure)
        failure = errno;
    if (failure || export->experiment_count == 0)
        unlink(export->path);
    export->file = NULL;
    array_free(&export->boundaries);
    arena_free(&export->arena);
    return !failure || error_set(err, "%s: %s", export->path, strerror(failure));
}
