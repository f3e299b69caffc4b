#include "load/export/export.h"

#include "base/clock.h"
#include "base/path.h"
#include "io/json/json_buffer.h"
#include "load/export/redaction.h"

#include <laptime/laptime.h>

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The spool holds requests, each followed by its responses as export_add_response packed them. */
struct spooled_request {
    struct payload *payload;
    int64_t due_ns;
    uint64_t sequence_id;
    const char *session_id;
    size_t body_size; /* of the exchange's own_body, which follows the responses */
    size_t responses_size;
};

/* Beside the export, since /tmp may be memory. */
static FILE *open_spool(struct arena *arena, const char *path)
{

    char *name = arena_printf(arena, "%.*s.laptime-XXXXXX", (int)(path_name(path) - path), path);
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
    export->json = lap_json_to_file(export->sink.out);
    lap_json_begin_object(&export->json);
    lap_json_begin_array_member(&export->json, "experiments");
    export->spool = open_spool(&export->arena, path);
    if (!export->spool)
        return error_set(err, "%s: no scratch file beside it: %s", path, strerror(errno));
    return true;
}

/* genai-perf looks a level up by its text: a rate has a point, and sessions and schedules are the rate 0.0.
 */
void export_begin_level(struct export *export, const struct load_plan *plan, double level)
{
    bool is_scripted = plan->has_sessions || plan->has_fixed_schedule;
    bool is_rate = is_scripted || plan->mode != LOAD_CONCURRENCY;
    const char *value = arena_printf(&export->arena, "%.15g", is_scripted ? 0 : level);
    if (is_rate && !strpbrk(value, ".e"))
        value = arena_printf(&export->arena, "%s.0", value);

    struct lap_json *json = &export->json;
    lap_json_begin_object(json);
    lap_json_begin_object_member(json, "experiment");
    lap_json_string_member(json, "mode", is_rate ? "request_rate" : "concurrency");
    lap_json_key(json, "value");
    lap_json_raw(json, value);
    lap_json_end_object(json);
    lap_json_begin_array_member(json, "requests");
    export->experiment_count++;
    export->request_count = 0;
    export->boundaries.count = 0;
}

static void note_failure(struct export *export, bool ok)
{
    if (!ok && !export->failure)
        export->failure = errno ? errno : EIO;
}

void export_add_request(struct export *export, const struct exchange *exchange, int64_t due_ns,
                        const buffer *responses)
{
    struct slice body = exchange->own_body;
    struct spooled_request request = {exchange->payload,    due_ns,    exchange->sequence.id,
                                      exchange->session_id, body.size, responses->count};
    note_failure(export,
                 fwrite(&request, sizeof request, 1, export->spool) == 1 &&
                     fwrite(buffer_text(responses), 1, responses->count, export->spool) == responses->count &&
                     (body.size == 0 || fwrite(body.bytes, 1, body.size, export->spool) == body.size));
    export->request_count++;
}

static void describe_body(const struct export *export, struct slice body, const char *session_id,
                          buffer *members)
{
    buffer shown = {0};
    redact_request(export->secrets, body, &shown);
    struct lap_json json = json_buffer_writer(members);
    lap_json_key(&json, "payload");
    json_buffer_string(&json, buffer_slice(&shown));
    if (session_id) {
        lap_json_key(&json, "session_id");
        lap_json_raw(&json, session_id);
    }
    array_free(&shown);
}

/* `body` is empty if the payload holds the request's inputs. */
static void write_request(struct export *export, const struct spooled_request *request,
                          const buffer *responses, struct slice body)
{
    struct payload *payload = request->payload;
    if (!payload->exported_inputs)
        payload->exported_inputs = export_describe_inputs(&export->arena, payload);
    buffer own_inputs = {0};
    if (body.size)
        describe_body(export, body, request->session_id, &own_inputs);
    buffer times = {0};
    buffer outputs = {0};
    export_describe_responses(responses, export->secrets, export->unix_offset_ns, &times, &outputs);

    struct lap_json *json = &export->json;
    lap_json_begin_object(json);
    lap_json_int_member(json, "timestamp", request->due_ns + export->unix_offset_ns);
    if (request->sequence_id)
        lap_json_uint_member(json, "sequence_id", request->sequence_id);
    lap_json_begin_object_member(json, "request_inputs");
    lap_json_raw(json, body.size ? own_inputs.items : payload->exported_inputs);
    lap_json_end_object(json);
    lap_json_begin_array_member(json, "response_timestamps");
    lap_json_raw(json, buffer_text(&times));
    lap_json_end_array(json);
    lap_json_begin_array_member(json, "response_outputs");
    lap_json_raw(json, buffer_text(&outputs));
    lap_json_end_array(json);
    lap_json_end_object(json);
    note_failure(export, !ferror(export->sink.out));
    array_free(&own_inputs);
    array_free(&times);
    array_free(&outputs);
}

static void empty_spool(struct export *export)
{
    buffer responses = {0};
    note_failure(export, fseek(export->spool, 0, SEEK_SET) == 0);
    for (size_t i = 0; i < export->request_count && !export->failure; i++) {
        struct spooled_request request = {0};
        note_failure(export, fread(&request, sizeof request, 1, export->spool) == 1);
        size_t size = request.responses_size + request.body_size;
        array_reserve(&responses, size + 1);
        note_failure(export, fread(responses.items, 1, size, export->spool) == size);
        responses.items[size] = '\0';
        responses.count = request.responses_size;
        if (!export->failure)
            write_request(export, &request, &responses,
                          (struct slice){responses.items + request.responses_size, request.body_size});
    }
    note_failure(export, fseek(export->spool, 0, SEEK_SET) == 0);
    array_free(&responses);
}

void export_add_window(struct export *export, int64_t start_ns, int64_t end_ns)
{
    if (export->boundaries.count == 0)
        array_push(&export->boundaries, start_ns);
    array_push(&export->boundaries, end_ns);
}

void export_end_level(struct export *export)
{
    struct lap_json *json = &export->json;
    empty_spool(export);
    lap_json_end_array(json);
    lap_json_begin_array_member(json, "window_boundaries");
    array_for_each (ns, &export->boundaries)
        lap_json_int(json, *ns + export->unix_offset_ns);
    lap_json_end_array(json);
    lap_json_end_object(json);
}

static void write_ending(struct export *export)
{
    struct lap_json *json = &export->json;
    buffer endpoint = {0};
    json_buffer_append_string(&endpoint, slice_of(export->endpoint ? export->endpoint : ""));
    lap_json_end_array(json);
    lap_json_string_member(json, "version", arena_printf(&export->arena, "laptime %s", lap_version()));
    lap_json_string_member(json, "service_kind", export->endpoint ? "openai" : "triton");
    lap_json_key(json, "endpoint");
    lap_json_raw(json, endpoint.items);
    if (export->unfinished_level > 0) {
        lap_json_key(json, "unfinished_level");
        lap_json_raw(json, arena_printf(&export->arena, "%.15g", export->unfinished_level));
    }
    lap_json_end_object(json);
    fputc('\n', export->sink.out);
    array_free(&endpoint);
}

bool export_close(struct export *export, struct error *err)
{
    if (!export->sink.out)
        return true;
    write_ending(export);
    if (!export->sink.failure)
        export->sink.failure = export->failure;
    bool ok = sink_close(&export->sink, export->experiment_count > 0, err);
    if (export->spool)
        fclose(export->spool);
    export->sink.out = NULL;
    array_free(&export->boundaries);
    arena_free(&export->arena);
    return ok;
}
