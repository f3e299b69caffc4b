#include "input/inputs.h"

#include "base/parallel.h"
#include "base/platform.h"
#include "input/archives.h"
#include "metrics/read/scrape.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct file_identity identity_of(const struct stat *status)
{
    return (struct file_identity){status->st_dev, status->st_ino};
}

static bool is_new(struct inputs *inputs, struct file_identity identity)
{
    uint32_t known = pool_count(&inputs->identities);
    return pool_intern(&inputs->identities, &identity, sizeof identity) == known;
}

static int is_visible(const struct dirent *entry)
{
    return !input_name_is_hidden(entry->d_name);
}

/* `root_length` is the length of the folder that the user gave, or 0 outside any. */
static bool add_path(struct inputs *inputs, const char *path, size_t root_length, struct error *err);

static bool add_folder(struct inputs *inputs, const char *path, size_t root_length, struct error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_visible, versionsort);
    if (count < 0)
        return error_set(err, "%s: %s", path, strerror(errno));
    const char *separator = slice_ends_with(slice_of(path), "/") ? "" : "/";
    if (root_length == 0)
        root_length = strlen(path) + strlen(separator);
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        const char *child = arena_printf(&inputs->arena, "%s%s%s", path, separator, entries[i]->d_name);
        ok = add_path(inputs, child, root_length, err);
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free((void *)entries);
    return ok;
}

static bool add_path(struct inputs *inputs, const char *path, size_t root_length, struct error *err)
{
    struct input input = {.path = path};
    if (root_length)
        input.relative_path = path + root_length;
    bool is_stdin = text_is(path, "-");
    struct stat status;
    int failure = is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status);
    if (failure) {
        array_push(&inputs->files, input);
        return true;
    }

    input.identity = identity_of(&status);
    /* Links can lead back to a folder, so each is entered once. */
    if (S_ISDIR(status.st_mode))
        return !is_new(inputs, input.identity) || add_folder(inputs, path, root_length, err);
    /* Opening a stray pipe in a folder would hang. */
    if (root_length && !S_ISREG(status.st_mode))
        return true;
    if (S_ISREG(status.st_mode) && !is_stdin) {
        input.size_bytes = status.st_size;
        input.modified_ns = platform_modified_ns(&status);
    }
    input.is_repeat = !is_new(inputs, input.identity);
    array_push(&inputs->files, input);
    return true;
}

bool inputs_add(struct inputs *inputs, const char *path, struct error *err)
{
    size_t before = inputs->files.count;
    if (!add_path(inputs, path, 0, err))
        return false;
    if (inputs->files.count == before)
        return error_set(err, "%s: the folder is empty, or was given already", path);
    return true;
}

/* Scrapes and ranks come in thousands, so each opening of one counts. What this learns only saves work: the
 * format is still judged by content. */
static void look_at_head(void *files, size_t index)
{
    struct input *input = (struct input *)files + index;
    if (!input_can_be_shared(input))
        return;
    input->is_scrape = slice_ends_with(slice_of(input->path), ".prom");
    int fd = input->is_scrape ? -1 : open(input->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    char bytes[INPUT_HEAD_BYTES];
    ssize_t size = read(fd, bytes, sizeof bytes);
    close(fd);
    if (size <= 0)
        return;
    struct slice head = {bytes, (size_t)size};
    input->is_scrape = scrape_has_opening((struct slice){bytes, MIN(head.size, SCRAPE_OPENING_BYTES)});
    /* A tar starts with a name, which may be anything, but has a NUL after it. */
    if ((*bytes == '{' || *bytes == '[' || *bytes == '\n') && !memchr(bytes, 0, head.size))
        input->json_head = input_hash_head(head);
}

void inputs_look_inside(struct inputs *inputs, size_t thread_count)
{
    /* To start a thread costs as much as to open some files. */
    enum { FILES_PER_THREAD = 32 };
    struct input *files = inputs->files.items;
    size_t count = inputs->files.count;
    parallel_for(MIN(thread_count, 1 + count / FILES_PER_THREAD), count, look_at_head, files);
    memset(&inputs->files, 0, sizeof inputs->files);
    array_reserve(&inputs->files, count);
    for_each (input, files, count) {
        if (!input_can_be_shared(input) || input->json_head || !archives_add(inputs, input))
            array_push(&inputs->files, *input);
    }
    free(files);
}

void inputs_free(struct inputs *inputs)
{
    if (inputs->unpacked)
        fclose(inputs->unpacked);
    array_free(&inputs->warnings);
    array_free(&inputs->files);
    pool_free(&inputs->identities);
    arena_free(&inputs->arena);
}
