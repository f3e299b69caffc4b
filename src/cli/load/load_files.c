#include "cli/load/load_files.h"

#include "input/overwrite.h"
#include "internal/memory_stream.h"
#include "io/sink.h"
#include "load/perf_analyzer/perf_analyzer.h"

#include "base/path.h"
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static size_t folder_length(const char *path)
{
    return (size_t)(path_name(path) - path);
}

static bool check_target(const char *path, const text_list *others, struct error *err)
{
    array_for_each (other, others) {
        if (*other && sink_would_replace(path, *other))
            return error_set(err, "%s: this run also reads or writes that file", path);
    }
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && S_ISDIR(old.st_mode))
        return error_set(err, "%s: %s", path, strerror(EISDIR));
    buffer folder = {0};
    buffer_printf(&folder, "%.*s.", (int)folder_length(path), path);
    /* A regular file is replaced by renaming, so its folder must be writable too. */
    bool needs_folder = !exists || S_ISREG(old.st_mode);
    bool ok = !exists || access(path, W_OK) == 0;
    if (ok && needs_folder)
        ok = access(buffer_text(&folder), W_OK) == 0;
    if (!ok)
        error_format(err, "%s: %s", path, strerror(errno));
    array_free(&folder);
    return ok;
}

bool load_files_check(const struct load_options *options, struct error *err)
{
    const struct load_settings *settings = &options->settings;
    const char *const used[] = {settings->intervals_path,       settings->llm.prompts.path,
                                settings->export_path,          settings->tls.authorities_file,
                                settings->tls.certificate_file, settings->tls.key_file};
    const char *const targets[] = {options->csv_path, options->output.path};
    text_list others = {0};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        array_push(&others, used[i]);
    array_for_each (source, &settings->dataset.sources)
        array_push(&others, *source);
    bool ok = overwrite_check(options->csv_path, OWN_PERF_ANALYZER_CSV | OWN_LOAD_RESULTS, err) &&
              overwrite_check(settings->export_path, 0, err);
    for (size_t i = 0; ok && i < COUNT_OF(targets); i++) {
        if (targets[i] && !text_is(targets[i], "-"))
            ok = check_target(targets[i], &others, err);
        array_push(&others, targets[i]);
    }
    array_free(&others);
    return ok;
}

static bool write_csv(const char *path, const struct load_report *report, size_t model, bool is_verbose,
                      struct error *err)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = memory_check(lap_open_memory_stream(&bytes, &size));
    perf_analyzer_write_csv(file, report, model, is_verbose);
    lap_close_memory_stream(file, &bytes);
    bool ok = sink_write_whole(path, (struct slice){memory_check(bytes), size}, false, err);
    free(bytes);
    return ok;
}

/* The server names the step, so the name must not lead out of the folder. */
static const char *step_path(struct arena *arena, const char *path, const struct model_statistics *step)
{
    char *prefix = arena_printf(arena, "%s_v%s", step->name, *step->version ? step->version : "-1");
    for (char *at = prefix; *at; at++) {
        if (*at == '/' || (unsigned char)*at < ' ')
            *at = '_';
    }
    return arena_printf(arena, "%.*s%s.%s", (int)folder_length(path), path, prefix,
                        path + folder_length(path));
}

bool load_files_write_csv(const struct load_options *options, struct load_report *report, struct error *err)
{
    const char *path = options->csv_path;
    if (!path)
        return true;
    const struct load_level *level = load_report_first_stable(report);
    if (!level) {
        load_report_warn(report, "no level has results, so %s was not written", path);
        return true;
    }
    if (!write_csv(path, report, 0, options->has_verbose_csv, err))
        return false;
    /* No file belongs beside a path such as /dev/stdout. */
    struct stat file;
    if (!load_report_has_statistics(report) || lstat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    for (size_t i = 1; i < level->model_count; i++) {
        const struct model_statistics *step = &level->models[i];
        if (step->depth == 1 && !write_csv(step_path(&report->arena, path, step), report, i, false, err))
            return false;
    }
    return true;
}
