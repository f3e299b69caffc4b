/* rocprofv3's JSON. Records give only ids, and the tables that explain them may come before or after, so a
 * process's records wait until it has been read. */
#include "io/json/json_number.h"
#include "io/json/streamed_json.h"
#include "trace/read/reader.h"
#include "trace/read/rocm/rocm.h"

/* The members of records, agents and symbols. Those up to KEY_LAST_NUMBER are numbers, or objects that hold
 * one.
 */
enum key {
    KEY_START = 1,
    KEY_END,
    KEY_THREAD,
    KEY_KIND,
    KEY_OPERATION,
    KEY_CORRELATION,
    KEY_STREAM,
    KEY_QUEUE,
    KEY_AGENT,
    KEY_SOURCE,
    KEY_DESTINATION,
    KEY_KERNEL,
    KEY_BYTES,
    KEY_ID,
    KEY_GPU_INDEX,
    KEY_PID,
    KEY_KEY,
    KEY_LAST_NUMBER = KEY_KEY,
    KEY_DISPATCH,
    KEY_FORMATTED_NAME,
    KEY_KERNEL_NAME,
    KEY_PRODUCT,
    KEY_VALUE,
    KEY_COUNT,
};

static const char *const key_names[KEY_COUNT] = {
    [KEY_START] = "start_timestamp",
    [KEY_END] = "end_timestamp",
    [KEY_THREAD] = "thread_id",
    [KEY_KIND] = "kind",
    [KEY_OPERATION] = "operation",
    [KEY_CORRELATION] = "correlation_id",
    [KEY_STREAM] = "stream_id",
    [KEY_QUEUE] = "queue_id",
    [KEY_AGENT] = "agent_id",
    [KEY_SOURCE] = "src_agent_id",
    [KEY_DESTINATION] = "dst_agent_id",
    [KEY_KERNEL] = "kernel_id",
    [KEY_BYTES] = "bytes",
    [KEY_ID] = "id",
    [KEY_GPU_INDEX] = "gpu_index",
    [KEY_PID] = "pid",
    [KEY_KEY] = "key",
    [KEY_DISPATCH] = "dispatch_info",
    [KEY_FORMATTED_NAME] = "formatted_kernel_name",
    [KEY_KERNEL_NAME] = "kernel_name",
    [KEY_PRODUCT] = "product_name",
    [KEY_VALUE] = "value",
};
static const char *const id_key_names[] = {NULL, "handle", "internal"};

/* What an id stands for. */
enum table { OF_AGENT, OF_KERNEL, OF_OPERATION, OF_MARKER };

/* A record whose name and GPU are not yet known. The `owner` of a copy is its source. */
struct waiting_record {
    struct rocm_record record;
    int64_t name_id; /* of the kernel, or of the kind and the operation */
    int64_t destination;
};

struct reader {
    struct streamed_json document;
    struct rocm rocm;
    struct json_keys keys, dispatch_keys, id_keys;
    buffer scratch;
    int64_t process_count;
    size_t gpu_count;

    /* Of the current process. */
    int64_t pid;
    struct pool ids;         /* a table and an id */
    ARRAY(int64_t) meanings; /* by place in `ids`: a string of the trace, or a GPU's index */
    ARRAY(struct waiting_record) records;

    /* Of the current object. */
    int64_t numbers[KEY_LAST_NUMBER + 1];
    struct json_text texts[KEY_COUNT - KEY_LAST_NUMBER];
};

static enum likeness rocprof_json_sniff(struct slice head)
{
    const char *start = json_skip_space(head.bytes);
    return *start == '{' && text_starts_with(json_skip_space(start + 1), "\"rocprofiler-sdk-tool\"") ? CERTAIN
                                                                                                     : UNLIKE;
}

static bool take_id(struct json *json, int key, void *number)
{
    (void)key;
    return json_read_integer(json, number);
}

static bool take_member(struct json *json, int key, void *context)
{
    struct reader *reader = context;
    if (key == KEY_DISPATCH && json->depth < LIMIT_DEPTH) {
        json->depth++;
        bool ok = json_read_members(json, &reader->dispatch_keys, take_member, reader);
        json->depth--;
        return ok;
    }
    if (key > KEY_LAST_NUMBER)
        return json_read_text(json, &reader->texts[key - KEY_LAST_NUMBER]);
    if (json_peek(json) == '{')
        return json_read_members(json, &reader->id_keys, take_id, &reader->numbers[key]);
    return json_read_integer(json, &reader->numbers[key]);
}

static bool parse_object(struct json *json, void *context)
{
    struct reader *reader = context;
    for (size_t key = 0; key < COUNT_OF(reader->numbers); key++)
        reader->numbers[key] = NO_VALUE;
    memset(reader->texts, 0, sizeof reader->texts);
    return json_read_members(json, &reader->keys, take_member, reader);
}

static bool read_object(struct reader *reader)
{
    return streamed_json_parse(&reader->document, parse_object, reader);
}

static struct slice text_of(struct reader *reader, enum key key)
{
    return json_decode(reader->texts[key - KEY_LAST_NUMBER], &reader->scratch);
}

static void define(struct reader *reader, enum table table, int64_t id, int64_t meaning)
{
    const int64_t key[] = {table, id};
    if (pool_intern(&reader->ids, key, sizeof key) == reader->meanings.count)
        array_push(&reader->meanings, meaning);
}

/* 0 if it is not defined. */
static int64_t meaning_of(const struct reader *reader, enum table table, int64_t id)
{
    const int64_t key[] = {table, id};
    uint32_t place = pool_find(&reader->ids, key, sizeof key);
    return place < reader->meanings.count ? reader->meanings.items[place] : 0;
}

static void define_name(struct reader *reader, enum table table, int64_t id, struct slice name)
{
    define(reader, table, id, trace_intern(reader->rocm.trace, name));
}

static int64_t operation_id(int64_t kind, int64_t operation)
{
    return (int64_t)((uint64_t)kind << 32 | (uint32_t)operation);
}

static void read_agents(struct reader *reader)
{
    streamed_json_each_item (&reader->document) {
        if (!read_object(reader) || reader->numbers[KEY_GPU_INDEX] < 0)
            continue;
        define(reader, OF_AGENT, reader->numbers[KEY_ID], reader->numbers[KEY_GPU_INDEX]);
        rocm_name_gpu(reader->rocm.trace, text_of(reader, KEY_PRODUCT), reader->gpu_count++ == 0);
    }
}

static void read_symbols(struct reader *reader)
{
    streamed_json_each_item (&reader->document) {
        if (!read_object(reader))
            return;
        struct slice name = text_of(reader, KEY_FORMATTED_NAME);
        define_name(reader, OF_KERNEL, reader->numbers[KEY_KERNEL],
                    name.size ? name : text_of(reader, KEY_KERNEL_NAME));
    }
}

static void read_operations(struct reader *reader, int64_t kind)
{
    struct streamed_json *document = &reader->document;
    streamed_json_each_member (document) {
        if (!text_is(document->key, "operations")) {
            streamed_json_skip(document);
            continue;
        }
        int64_t operation = 0;
        streamed_json_each_item (document)
            define_name(reader, OF_OPERATION, operation_id(kind, operation++),
                        streamed_json_text(document, &reader->scratch));
    }
}

static void read_markers(struct reader *reader)
{
    streamed_json_each_item (&reader->document) {
        if (read_object(reader))
            define_name(reader, OF_MARKER, reader->numbers[KEY_KEY], text_of(reader, KEY_VALUE));
    }
}

static void read_kinds(struct reader *reader)
{
    int64_t kind = 0;
    streamed_json_each_item (&reader->document)
        read_operations(reader, kind++);
}

static void read_strings(struct reader *reader)
{
    streamed_json_each_member (&reader->document) {
        if (text_is(reader->document.key, "buffer_records"))
            read_kinds(reader);
        else if (text_is(reader->document.key, "marker_api"))
            read_markers(reader);
        else
            streamed_json_skip(&reader->document);
    }
}

static void keep_record(struct reader *reader, enum rocm_kind kind)
{
    const int64_t *numbers = reader->numbers;
    struct waiting_record waiting = {
        {kind, .lane = numbers[KEY_THREAD], numbers[KEY_START], numbers[KEY_END], numbers[KEY_CORRELATION]},
        operation_id(numbers[KEY_KIND], numbers[KEY_OPERATION]),
        numbers[KEY_DESTINATION]};
    if (kind <= ROCM_COPY) {
        waiting.record.owner = numbers[kind == ROCM_COPY ? KEY_SOURCE : KEY_AGENT];
        waiting.record.lane = numbers[numbers[KEY_STREAM] == NO_VALUE ? KEY_QUEUE : KEY_STREAM];
        waiting.record.bytes = numbers[KEY_BYTES];
    }
    if (kind == ROCM_KERNEL)
        waiting.name_id = numbers[KEY_KERNEL];
    if (numbers[KEY_START] == NO_VALUE)
        damage_note(&reader->rocm.trace->damage, DAMAGE_BAD_TIME, NO_VALUE);
    else
        array_push(&reader->records, waiting);
}

/* The lists that are not of calls or work are of allocations and of samples. */
static void read_records(struct reader *reader)
{
    struct streamed_json *document = &reader->document;
    enum rocm_kind kind = rocm_kind_of(slice_of(document->key));
    bool has_spans = kind != ROCM_OTHER_CALL || slice_ends_with(slice_of(document->key), "_api");
    streamed_json_each_item (document) {
        if (!read_object(reader))
            return;
        if (has_spans)
            keep_record(reader, kind);
        else
            reader->rocm.trace->damage.skipped_count++;
    }
}

static bool add_record(struct reader *reader, const struct waiting_record *waiting)
{
    struct trace *trace = reader->rocm.trace;
    struct rocm_record record = waiting->record;
    if (record.kind == ROCM_MARKER)
        record.name = (uint32_t)meaning_of(reader, OF_MARKER, record.correlation);
    if (!record.name)
        record.name = (uint32_t)meaning_of(reader, record.kind == ROCM_KERNEL ? OF_KERNEL : OF_OPERATION,
                                           waiting->name_id);
    if (!record.name)
        record.name = trace_intern_text(trace, "[unknown]");
    if (record.kind == ROCM_COPY)
        record.owner =
            rocm_gpu_of_copy(slice_of(trace_text(trace, record.name)), record.owner, waiting->destination);
    record.owner = record.kind <= ROCM_COPY ? meaning_of(reader, OF_AGENT, record.owner) : reader->pid;
    /* Each process counts from 1. */
    if (record.correlation > 0)
        record.correlation ^= reader->process_count << 40;
    return rocm_add(&reader->rocm, &record);
}

static bool read_process(struct reader *reader)
{
    struct streamed_json *document = &reader->document;
    streamed_json_each_member (document) {
        if (text_is(document->key, "agents")) {
            read_agents(reader);
        } else if (text_is(document->key, "kernel_symbols")) {
            read_symbols(reader);
        } else if (text_is(document->key, "strings")) {
            read_strings(reader);
        } else if (text_is(document->key, "metadata")) {
            reader->pid = read_object(reader) ? reader->numbers[KEY_PID] : 0;
        } else if (text_is(document->key, "buffer_records")) {
            streamed_json_each_member (document)
                read_records(reader);
        } else {
            streamed_json_skip(document);
        }
    }
    bool ok = !document->has_failed || document->is_cut;
    array_for_each (waiting, &reader->records)
        ok = ok && add_record(reader, waiting);
    reader->records.count = reader->meanings.count = 0;
    pool_free(&reader->ids);
    reader->process_count = (reader->process_count + 1) % (1 << 20);
    return ok;
}

static bool read_document(struct reader *reader)
{
    struct streamed_json *document = &reader->document;
    struct trace *trace = reader->rocm.trace;
    streamed_json_each_member (document) {
        streamed_json_each_item (document) {
            if (!read_process(reader))
                return false;
        }
    }
    if (document->has_failed && (!document->is_cut || trace->span_count == 0))
        return false;
    if (document->is_cut)
        damage_note(&trace->damage, DAMAGE_CUT, stream_offset(document->stream, document->stream->end));
    reader_note_ending(document->stream, &trace->damage);
    return true;
}

static bool rocprof_json_read(struct stream *stream, struct trace *trace, struct error *err)
{
    struct reader reader = {
        {stream, err}, {trace, err}, JSON_KEYS(key_names), JSON_KEYS(key_names), JSON_KEYS(id_key_names)};
    trace->producer = PRODUCER_ROCPROF;
    bool ok = read_document(&reader);
    json_keys_free(&reader.keys);
    json_keys_free(&reader.dispatch_keys);
    json_keys_free(&reader.id_keys);
    array_free(&reader.scratch);
    array_free(&reader.meanings);
    array_free(&reader.records);
    rocm_free(&reader.rocm);
    return ok;
}

const struct trace_reader rocprof_json_reader = {{"rocprof_json", rocprof_json_sniff}, rocprof_json_read};
