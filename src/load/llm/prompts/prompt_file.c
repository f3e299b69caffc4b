#include "load/llm/prompts/prompt_file.h"

#include "base/clock.h"
#include "base/random.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SURVEY_NS NS_PER_SECOND
enum {
    LEAST_SURVEYED_BYTES = 8 * 1024 * 1024, /* so that a busy machine checks a small file whole too */
    MEAN_RECORDS = 1000, /* the mean lengths are those of so many, since a level seldom gets further */
    MOST_NAMED_MEMBERS = 8,
    LONGEST_NAME_BYTES = 40,
    MILLISECOND_DECIMALS = 6,
};

/* What a survey gathers for its warnings. */
struct omissions {
    struct arena arena;
    text_list members; /* that no workload uses */
    ARRAY(struct skip_count {
        const char *reason;
        size_t count;
    }) skips;
};

/* A record with text is the user's own, whatever lengths it states. So is one that nothing claims, since that
 * workload says what a record may be. */
static const struct workload *workload_of(const struct record *record)
{
    static const struct workload *const workloads[] = {&workload_sharegpt, &workload_own_lines,
                                                       &workload_mooncake};
    for (size_t i = 0; i < COUNT_OF(workloads); i++) {
        if (workloads[i]->claims(record))
            return workloads[i];
    }
    return &workload_own_lines;
}

static bool inspect(struct prompt_file *file, const struct record *record, struct record_facts *facts,
                    struct error *err)
{
    const struct workload *workload = workload_of(record);
    *facts = (struct record_facts){0};
    if (!workload->inspect(file->state, record, facts, err))
        return error_wrap(err, "line %zu", record->line);
    if (file->state->options.turns > 1 && !workload->has_turns)
        return error_set(err, "line %zu is one request; --turns needs ShareGPT's records, or no --prompts",
                         record->line);
    return true;
}

static void note_unused_members(struct omissions *omissions, const struct record *record)
{
    const char *const *used = workload_of(record)->members;
    for (size_t i = 0; used && i < record->members.count && omissions->members.count < MOST_NAMED_MEMBERS;
         i++) {
        struct slice key = record->members.items[i].key;
        const char *const *known = used;
        while (*known && !slice_is(key, *known))
            known++;
        char name[LONGEST_NAME_BYTES];
        if (*known)
            continue;
        snprintf(name, sizeof name, "%.*s", (int)key.size, key.bytes);
        if (!text_list_has(&omissions->members, name))
            array_push(&omissions->members, arena_strdup(&omissions->arena, name));
    }
}

static void note_skip(struct omissions *omissions, const char *reason)
{
    array_for_each (skip, &omissions->skips) {
        if (skip->reason == reason) {
            skip->count++;
            return;
        }
    }
    array_push(&omissions->skips, (struct skip_count){reason, 1});
}

static void warn_of_omissions(struct prompt_file *file, struct omissions *omissions)
{
    const char *path = file->state->options.path;
    buffer text = {0};
    size_t skipped = 0;
    array_for_each (skip, &omissions->skips) {
        buffer_printf(&text, "%s%s %s", skipped ? "; " : "", format_count(skip->count).text, skip->reason);
        skipped += skip->count;
    }
    if (skipped)
        load_report_warn(file->report, "%s: %s of %s records are skipped: %s", path,
                         format_count(skipped).text, format_count(skipped + file->survey.count).text,
                         buffer_text(&text));
    text.count = 0;
    array_for_each (name, &omissions->members)
        buffer_printf(&text, "%s\"%s\"", text.count ? ", " : "", *name);
    if (text.count)
        load_report_warn(file->report, "%s: these members are not sent: %s", path, buffer_text(&text));
    array_free(&text);
}

/* Without the spaces and the escapes, in which writers of JSON differ. */
static uint64_t digest_of(struct slice value, uint64_t digest, buffer *scratch)
{
    struct json json = record_cursor(value);
    for (char next = json_peek(&json); json.at < json.end; next = json_peek(&json)) {
        struct json_text text;
        struct slice piece = {json.at, 1};
        if (next == '"' && json_read_text(&json, &text))
            piece = json_decode(text, scratch);
        else
            json.at++;
        digest = XXH3_64bits_withSeed(piece.bytes, piece.size, digest);
    }
    return digest;
}

/* The order of records counts, and that of their members does not. */
static uint64_t add_to_digest(uint64_t digest, const struct record *record, buffer *scratch)
{
    if (record->members.count == 0)
        digest += digest_of(record->text, 0, scratch);
    array_for_each (member, &record->members)
        digest += digest_of(member->value, XXH3_64bits(member->key.bytes, member->key.size), scratch);
    return random_next(&digest);
}

static void add_to_means(struct survey *survey, const struct record_facts *facts, double usual_output_tokens)
{
    double output_tokens = facts->output_tokens ? (double)facts->output_tokens : usual_output_tokens;
    survey->mean_input_tokens +=
        ((double)facts->input_tokens - survey->mean_input_tokens) / (double)survey->count;
    survey->mean_output_tokens += (output_tokens - survey->mean_output_tokens) / (double)survey->count;
}

static bool add_to_schedule(struct prompt_file *file, const struct record *record, struct error *err)
{
    int64_t timestamp_ns = record_number(record, "timestamp", MILLISECOND_DECIMALS);
    if (timestamp_ns < 0)
        return error_set(err, "line %zu has no \"timestamp\" in milliseconds, which --fixed-schedule needs",
                         record->line);
    file->is_out_of_order |= file->schedule.count && timestamp_ns < array_last(&file->schedule)->timestamp_ns;
    array_push(&file->schedule, (struct timed_record){timestamp_ns, records_place(&file->records)});
    return true;
}

static bool survey_records(struct prompt_file *file, int64_t deadline_ns, bool needs_schedule,
                           struct omissions *omissions, struct error *err)
{
    struct survey *survey = &file->survey;
    *survey = (struct survey){0};
    const struct stream *stream = &file->records.stream;
    while (survey->count == 0 || stream_offset(stream, stream->next) < LEAST_SURVEYED_BYTES ||
           now_ns() < deadline_ns) {
        const struct record *record;
        struct record_facts facts;
        if (!records_next(&file->records, &record, err) || (record && !inspect(file, record, &facts, err)))
            return false;
        survey->is_whole = !record;
        if (!record)
            break;
        survey->digest = add_to_digest(survey->digest, record, &file->state->scratch);
        note_unused_members(omissions, record);
        if (facts.skipped) {
            note_skip(omissions, facts.skipped);
            continue;
        }
        survey->shares_prefixes |= workload_of(record)->shares_prefixes;
        if (++survey->count <= MEAN_RECORDS)
            add_to_means(survey, &facts, file->state->options.output.mean);
        if (needs_schedule && !add_to_schedule(file, record, err))
            return false;
    }
    return true;
}

static bool survey_file(struct prompt_file *file, int64_t deadline_ns, bool needs_schedule, struct error *err)
{
    struct omissions omissions = {0};
    bool ok = survey_records(file, deadline_ns, needs_schedule, &omissions, err);
    if (file->survey.is_whole)
        warn_of_omissions(file, &omissions);
    array_free(&omissions.members);
    array_free(&omissions.skips);
    arena_free(&omissions.arena);
    return ok && (file->survey.count || error_set(err, "it holds no prompts"));
}

static int by_time(const void *left, const void *right)
{
    const struct timed_record *a = left, *b = right;
    if (a->timestamp_ns != b->timestamp_ns)
        return COMPARE(a->timestamp_ns, b->timestamp_ns);
    return COMPARE(a->place.offset, b->place.offset);
}

static bool order_by_time(struct prompt_file *file, struct error *err)
{
    if (!file->is_out_of_order)
        return true;
    array_sort(&file->schedule, by_time);
    return records_hold_whole(&file->records, err) ||
           error_wrap(err, "its timestamps are out of order, so it must be held in memory");
}

bool prompt_file_open(struct prompt_file *file, struct workload_state *state, struct load_report *report,
                      bool needs_schedule, struct error *err)
{
    *file = (struct prompt_file){state, report};
    int64_t deadline_ns = needs_schedule ? INT64_MAX : now_ns() + SURVEY_NS;
    bool ok = records_open(&file->records, state->options.path, err) &&
              survey_file(file, deadline_ns, needs_schedule, err) && order_by_time(file, err);
    return ok || error_wrap(err, "%s", state->options.path);
}

void prompt_file_finish(struct prompt_file *file)
{
    struct error err;
    if (file->survey.is_whole ||
        (records_rewind(&file->records, &err) && survey_file(file, INT64_MAX, false, &err)))
        return;
    load_report_warn(file->report, "%s: %s", file->state->options.path, err.message);
}

/* `record` is NULL at the end of a pass. */
static bool next_of_pass(struct prompt_file *file, const struct record **record, struct error *err)
{
    *record = NULL;
    if (file->taken_count == 0) {
        file->state->pass_seed = random_next(&file->state->pass_seed);
        if (!records_rewind(&file->records, err))
            return false;
    }
    if (file->is_out_of_order && file->taken_count == file->schedule.count)
        return true;
    if (file->is_out_of_order)
        records_seek(&file->records, file->schedule.items[file->taken_count].place);
    struct record_facts facts = {0};
    do {
        if (!records_next(&file->records, record, err) || (*record && !inspect(file, *record, &facts, err)))
            return false;
    } while (*record && facts.skipped);
    return true;
}

bool prompt_file_next(struct prompt_file *file, const struct record **record,
                      const struct workload **workload, struct error *err)
{
    bool ok = next_of_pass(file, record, err);
    if (ok && !*record) {
        prompt_file_restart(file);
        ok = next_of_pass(file, record, err) && (*record || error_set(err, "it holds no prompts any more"));
    }
    if (!ok)
        return error_wrap(err, "%s", file->state->options.path);
    file->taken_count++;
    *workload = workload_of(*record);
    return true;
}

void prompt_file_close(struct prompt_file *file)
{
    records_close(&file->records);
    array_free(&file->schedule);
}
