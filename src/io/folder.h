/* Folders as wholes. */
#pragma once

#include "base/text.h"

/* A link to a folder is one too. */
bool folder_exists(const char *path);

/* Appends the names in a folder, in order, without "." and "..". They are in the arena. A folder that cannot
 * be read has none. */
void folder_list_names(struct arena *arena, const char *path, text_list *names);

/* The same without hidden names. The caller frees the list. */
text_list folder_list_visible(struct arena *arena, const char *path);

/* Removes a file, or a folder and all in it, as far as it can. Links are removed, and not followed. */
void folder_remove(const char *path);
