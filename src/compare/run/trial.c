#include "compare/run/trial.h"

#include "base/input_limits.h"
#include "base/units.h"
#include "compare/run/only.h"
#include "compare/run/shell.h"
#include "input/formats.h"
#include "io/sink.h"

#include "base/platform.h"
#include "io/folder.h"
#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* More is read than is shown, so that the cut cannot leave the end of a secret. */
enum { STDERR_TAIL_BYTES = 600, STDERR_READ_BYTES = 8192, MOST_AT_ONCE = 2 };

/* A file's times advance in steps of up to this. */
#define FILE_CLOCK_STEP_NS (10 * NS_PER_MS)

/* A file that the command may write. */
struct watched_file {
    const char *path;
    struct stat before; /* zeroed if it did not exist */
};

typedef ARRAY(struct watched_file) watch_list;

static int64_t ns_of(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static void watch(watch_list *files, const char *path)
{
    struct watched_file file = {path};
    struct timespec now;
    /* Let the clock move on, or a quick rewrite would leave the file's time as it is. */
    if (stat(path, &file.before) == 0 && clock_gettime(CLOCK_REALTIME, &now) == 0 &&
        llabs(ns_of(now) - platform_changed_ns(&file.before)) < FILE_CLOCK_STEP_NS)
        nanosleep(&(struct timespec){0, FILE_CLOCK_STEP_NS}, NULL);
    array_push(files, file);
}

static bool was_written(const struct watched_file *file)
{
    struct stat after;
    return stat(file->path, &after) == 0 && S_ISREG(after.st_mode) &&
           (after.st_ino != file->before.st_ino ||
            platform_changed_ns(&after) != platform_changed_ns(&file->before));
}

/* The file of results if that is known, or else every word of the command that could name it. */
static watch_list watch_candidates(struct arena *arena, const struct command *command)
{
    watch_list files = {0};
    if (command->results_path)
        watch(&files, command->results_path);
    if (command->source != SOURCE_UNKNOWN)
        return files;
    text_list paths = {0};
    shell_list_paths(arena, command->text, &paths);
    array_for_each (path, &paths)
        watch(&files, *path);
    array_free(&paths);
    return files;
}

enum content { HOLDS_NOTHING, HOLDS_RESULTS, HOLDS_TRACE };

/* Any JSON might be a trace with a long header, but a command's chatter is not taken for one. */
static enum content classify(const struct format *format, struct slice head)
{
    if (format->results)
        return HOLDS_RESULTS;
    if (!format->trace && format->content != CONTENT_SUMMARY && format->content != CONTENT_MEDIAPIPE)
        return HOLDS_NOTHING;
    if (format_is_evident(format, head) && slice_trim(head).size > strlen("[ ]"))
        return HOLDS_TRACE;
    return HOLDS_NOTHING;
}

static enum content content_of(const char *path)
{
    struct stream stream;
    struct error ignored;
    const struct format *format = NULL;
    enum content content = HOLDS_NOTHING;
    if (format_open(&stream, path, &format, NULL, &ignored))
        content = classify(format, stream_window(&stream));
    stream_close(&stream);
    return content;
}

static bool holds_results(const char *path)
{
    return content_of(path) != HOLDS_NOTHING;
}

bool trial_holds_traces(const char *path)
{
    return folder_exists(path) || content_of(path) == HOLDS_TRACE;
}

static void find_source(struct command *command, const char *stdout_path, const watch_list *files)
{
    if (holds_results(stdout_path)) {
        command->source = SOURCE_STDOUT;
        return;
    }
    array_for_each (file, files) {
        if (was_written(file) && holds_results(file->path)) {
            command->source = SOURCE_FILE;
            command->results_path = file->path;
            return;
        }
    }
    command->source = SOURCE_CLOCK;
}

/* The end of the file, on one line and without secrets. */
static const char *tail_of(struct arena *arena, const char *path, const command_secrets *secrets)
{
    char tail[STDERR_READ_BYTES];
    size_t size = 0;
    FILE *file = fopen(path, "rbe");
    if (file) {
        fseek(file, -(long)sizeof tail, SEEK_END);
        size = fread(tail, 1, sizeof tail, file);
        fclose(file);
    }
    buffer hidden = {0};
    command_secrets_hide(secrets, (struct slice){tail, size}, false, &hidden);
    array_for_each (byte, &hidden) {
        if (*byte == '\n' || *byte == '\0')
            *byte = ' ';
    }
    struct slice text = slice_trim(slice_of(buffer_finish(&hidden, arena)));
    size_t cut = text.size - MIN(text.size, STDERR_TAIL_BYTES);
    return arena_printf(arena, "%s%.*s", cut ? "..." : "", (int)(text.size - cut), text.bytes + cut);
}

void trial_fail(struct arena *arena, struct trial *trial, const char *reason)
{
    const char *tail = tail_of(arena, trial->stderr_path, trial->secrets);
    trial->failure = *tail ? arena_printf(arena, "%s; stderr: %s", reason, tail) : reason;
}

/* Saved runs are uploaded and passed around, and the report is made from them. */
static bool hide_secrets(const struct trial *trial, struct error *err)
{
    if (trial->secrets->count == 0 || content_of(trial->saved_path) != HOLDS_RESULTS)
        return true;
    struct stream stream;
    struct error ignored; /* told when the results are read */
    buffer hidden = {0};
    bool has_any = stream_open_whole(&stream, trial->saved_path, &ignored) &&
                   command_secrets_hide(trial->secrets, stream_window(&stream), true, &hidden);
    stream_close(&stream);
    bool ok = !has_any || sink_write_whole(trial->saved_path, buffer_slice(&hidden), false, err);
    array_free(&hidden);
    return ok;
}

static bool save_copy(const char *from, const char *to, struct error *err)
{
    struct stream stream;
    bool ok = stream_open_whole(&stream, from, err) || error_wrap(err, "%s", from);
    ok = ok && sink_write_whole(to, stream_window(&stream), false, err);
    stream_close(&stream);
    return ok;
}

/* Saves how long the command took, as a plain CSV of results. */
static bool save_times(struct arena *arena, const struct trial *trial, struct error *err)
{
    const char *text = arena_printf(
        arena, "name,metric,value,unit,optional\ncommand,time,%lld,ns,no\ncommand,cpu_time,%lld,ns,yes\n",
        (long long)trial->outcome.wall_ns, (long long)trial->outcome.cpu_ns);
    return sink_write_whole(trial->saved_path, slice_of(text), false, err);
}

/* Brings the results of a command that succeeded to the trial's `saved_path`, or notes where its trace is. */
static bool collect(struct arena *arena, struct trial *trial, const watch_list *files, struct error *err)
{
    struct command *command = trial->command;
    const char *stdout_path = trial->stdout_path;
    bool is_known = command->source != SOURCE_UNKNOWN;
    if (!is_known)
        find_source(command, stdout_path, files);
    struct stat output;
    if (command->source == SOURCE_CLOCK && !is_known && stat(stdout_path, &output) == 0 &&
        output.st_size > LIMIT_DOCUMENT_BYTES) {
        trial_fail(arena, trial,
                   arena_printf(arena,
                                "its output is larger than the limit of %d MiB, and may hide results; "
                                "write those to " TRIAL_PLACEHOLDER ", or add >/dev/null",
                                LIMIT_DOCUMENT_BYTES / MIB));
        return true;
    }
    if (command->source == SOURCE_CLOCK)
        return save_times(arena, trial, err);
    if (command->source == SOURCE_STDOUT) {
        if (rename(stdout_path, trial->saved_path) != 0)
            return error_set(err, "%s: %s", trial->saved_path, strerror(errno));
        return true;
    }
    if (command->source == SOURCE_PLACEHOLDER) {
        if (access(trial->saved_path, F_OK) != 0)
            trial_fail(arena, trial, "it did not write " TRIAL_PLACEHOLDER);
        return true;
    }

    /* An old file would pass for a new result. */
    if (is_known && !(files->count && was_written(files->items))) {
        trial_fail(arena, trial, arena_printf(arena, "it did not write %s", command->results_path));
        return true;
    }
    if (trial_holds_traces(command->results_path)) {
        trial->trace_path = command->results_path;
        return true;
    }
    return save_copy(command->results_path, trial->saved_path, err);
}

/* The source that the user has named, if any. */
static enum results_source stated_source(const struct command *command)
{
    if (strstr(command->text, TRIAL_PLACEHOLDER))
        return SOURCE_PLACEHOLDER;
    return command->results_path ? SOURCE_FILE : SOURCE_UNKNOWN;
}

static struct child prepare(struct arena *arena, const struct trial *trial)
{
    struct command *command = trial->command;
    if (command->source == SOURCE_UNKNOWN)
        command->source = stated_source(command);
    bool keeps_stdout = command->source == SOURCE_UNKNOWN || command->source == SOURCE_STDOUT;
    const char *text = shell_fill_in(arena, command->text, TRIAL_PLACEHOLDER, trial->saved_path);
    return (struct child){
        shell_fill_in(arena, text, ONLY_PLACEHOLDER, command->only ? command->only : ONLY_ALL),
        keeps_stdout ? trial->stdout_path : "/dev/null", trial->stderr_path};
}

static bool finish(struct arena *arena, struct trial *trial, const watch_list *files, struct error *err)
{
    const struct child_outcome *outcome = &trial->outcome;
    if (outcome->ending == CHILD_EXITED && outcome->code == 0)
        return collect(arena, trial, files, err) && hide_secrets(trial, err);
    if (outcome->ending == CHILD_KILLED)
        trial_fail(arena, trial, arena_printf(arena, "killed by signal %d", outcome->code));
    else if (!trial_was_stopped(trial))
        trial_fail(arena, trial, arena_printf(arena, "exit status %d", outcome->code));
    return true;
}

bool trial_run(struct arena *arena, struct trial *trials, size_t count, const struct child_watch *waiting,
               struct error *err)
{
    struct child children[MOST_AT_ONCE];
    watch_list files[MOST_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        children[i] = prepare(arena, &trials[i]);
        files[i] = watch_candidates(arena, trials[i].command);
    }
    bool ok = child_run(children, count, waiting, err);
    for (size_t i = 0; i < count; i++) {
        trials[i].outcome = children[i].outcome;
        ok = ok && finish(arena, &trials[i], &files[i], err);
        array_free(&files[i]);
    }
    return ok;
}
