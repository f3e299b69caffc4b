#include "record/folder.h"

#include "io/folder.h"
#include "io/json/json_buffer.h"
#include "io/sink.h"
#include "io/stream.h"
#include "record/hook.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define HOME_FOLDER "laptime-traces"

static bool refuse_folder(const char *path, struct error *err)
{
    return error_set(err, "%s: %s; --traces names another folder", path, strerror(errno));
}

static bool make_dated_folder(struct record_folder *folder, struct error *err)
{
    if (mkdir(HOME_FOLDER, 0777) == 0)
        lap_file_replace(HOME_FOLDER "/.gitignore", "*\n", 2);
    else if (errno != EEXIST)
        return refuse_folder(HOME_FOLDER, err);
    char date[32];
    struct tm now;
    strftime(date, sizeof date, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &now));
    folder->traces = arena_printf(&folder->arena, HOME_FOLDER "/%s", date);
    for (int number = 2; mkdir(folder->traces, 0777) != 0; number++) {
        if (errno != EEXIST)
            return refuse_folder(folder->traces, err);
        folder->traces = arena_printf(&folder->arena, HOME_FOLDER "/%s-%d", date, number);
    }
    folder->is_new = true;
    return true;
}

static void make_parents(struct arena *arena, const char *path)
{
    for (const char *slash = strchr(path + 1, '/'); slash && slash[1]; slash = strchr(slash + 1, '/'))
        mkdir(arena_copy(arena, path, (size_t)(slash - path)), 0777);
}

static bool make_named_folder(struct record_folder *folder, const char *path, struct error *err)
{
    if (*path == '\0')
        return error_set(err, "--traces needs a folder's name");
    folder->traces = path;
    make_parents(&folder->arena, path);
    folder->is_new = mkdir(path, 0777) == 0;
    if (!folder->is_new && errno != EEXIST)
        return refuse_folder(path, err);
    if (record_folder_has_traces(path))
        return error_set(err,
                         "%s is not empty, and a recording is never mixed with other files; name a new "
                         "folder, or leave out --traces",
                         path);
    return true;
}

/* Beside the traces it is on a file system that the job's other machines see too, if they can record at all.
 * But PYTHONPATH cannot hold a colon. */
static bool make_work_folder(struct record_folder *folder, struct error *err)
{
    char *traces = realpath(folder->traces, NULL);
    if (!traces)
        return refuse_folder(folder->traces, err);
    char *work = arena_printf(&folder->arena, "%s/.laptime-XXXXXX", strchr(traces, ':') ? P_tmpdir : traces);
    if (mkdtemp(work))
        folder->work = work;
    bool ok = folder->work && symlink(traces, record_folder_path(folder, "traces")) == 0 &&
              mkdir(record_folder_path(folder, "hook"), 0777) == 0;
    if (!ok)
        refuse_folder(folder->traces, err);
    free(traces);
    return ok;
}

static bool write_settings(struct record_folder *folder, const struct record_settings *settings,
                           struct error *err)
{
    buffer text = {0};
    struct lap_json json = json_buffer_writer(&text);
    lap_json_begin_object(&json);
    lap_json_key(&json, "skip");
    if (settings->skip == RECORD_DEFAULT_SKIP)
        lap_json_null(&json);
    else
        lap_json_int(&json, settings->skip);
    lap_json_int_member(&json, "steps", settings->steps);
    lap_json_bool_member(&json, "stacks", settings->has_stacks);
    lap_json_bool_member(&json, "memory", settings->has_memory);
    lap_json_bool_member(&json, "stop", settings->stops);
    lap_json_bool_member(&json, "on_signal", settings->waits_for_signal);
    lap_json_end_object(&json);
    bool ok = sink_write_whole(record_folder_path(folder, "settings.json"), buffer_slice(&text), false, err);
    array_free(&text);
    return ok;
}

bool record_folder_create(struct record_folder *folder, const struct record_settings *settings,
                          struct error *err)
{
    *folder = (struct record_folder){0};
    bool ok =
        settings->traces ? make_named_folder(folder, settings->traces, err) : make_dated_folder(folder, err);
    return ok && make_work_folder(folder, err) && write_settings(folder, settings, err) &&
           hook_write(&folder->arena, record_folder_path(folder, "hook"), err);
}

const char *record_folder_path(struct record_folder *folder, const char *name)
{
    return arena_printf(&folder->arena, "%s/%s", folder->work, name);
}

void record_folder_mark(struct record_folder *folder, const char *name)
{
    int fd = open(record_folder_path(folder, name), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0)
        return;
    (void)!write(fd, "\n", 1);
    close(fd);
}

bool record_folder_has_traces(const char *path)
{
    struct arena arena = {0};
    text_list names = folder_list_visible(&arena, path);
    bool has_traces = names.count > 0;
    array_free(&names);
    arena_free(&arena);
    return has_traces;
}

bool record_folder_take_fallback(struct record_folder *folder)
{
    const char *fallback = record_folder_path(folder, "fallback");
    text_list names = {0};
    folder_list_names(&folder->arena, fallback, &names);
    array_for_each (name, &names) {
        const char *from = arena_printf(&folder->arena, "%s/%s", fallback, *name);
        const char *to = arena_printf(&folder->arena, "%s/%s", folder->traces, *name);
        struct stream stream;
        struct error ignored;
        /* The work folder may be on another file system. */
        if (rename(from, to) != 0) {
            if (stream_open_whole(&stream, from, &ignored))
                sink_write_whole(to, stream_window(&stream), false, &ignored);
            stream_close(&stream);
        }
    }
    array_free(&names);
    return record_folder_has_traces(folder->traces);
}

void record_folder_free(struct record_folder *folder)
{
    if (folder->work)
        folder_remove(folder->work);
    if (folder->is_new)
        rmdir(folder->traces);
    arena_free(&folder->arena);
}
