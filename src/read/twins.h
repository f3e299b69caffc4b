/* `gunzip -k` leaves a folder with one recording in two files, which must not count as two runs. */
#pragma once

#include "read/inputs.h"

/* Leaves out each NAME.gz of a folder that holds the bytes of the NAME beside it, and appends a sentence. */
void twins_leave_out(struct inputs *inputs, text_list *notes);
