/* The files behind the paths that a user gave. A zeroed list is empty. */
#pragma once

#include "input/input.h"

/* Adds a file, "-", or all the files below a folder in order of name, hidden ones aside. A path that does not
 * exist is added too, and fails when it is opened. */
bool inputs_add(struct inputs *inputs, const char *path, struct error *err);

/* Follows the last inputs_add. It reads how each file starts, and puts an archive's members in its place. */
void inputs_look_inside(struct inputs *inputs, size_t thread_count);

void inputs_free(struct inputs *inputs);
