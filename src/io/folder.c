#include "io/folder.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

void folder_list_names(struct arena *arena, const char *path, text_list *names)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0 && errno == ENOMEM)
        memory_check(NULL);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (!text_is(name, ".") && !text_is(name, ".."))
            array_push(names, arena_strdup(arena, name));
        free(entries[i]);
    }
    free((void *)entries);
}

text_list folder_list_visible(struct arena *arena, const char *path)
{
    text_list names = {0};
    folder_list_names(arena, path, &names);
    size_t count = 0;
    array_for_each (name, &names) {
        if (**name != '.')
            names.items[count++] = *name;
    }
    names.count = count;
    return names;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { MOST_OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool folder_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
