/* Ctrl-C and its kin as a flag, so that long work can stop and still report. */
#pragma once

#include <stdbool.h>

/* From now on SIGINT, SIGTERM and SIGHUP set the flag and cut short a system call that waits. */
void interrupt_watch(void);

/* The signal that came, or 0. */
int interrupt_signal(void);

/* Until it is called with NULL, those signals remove this file before they end the program. */
void interrupt_removes(const char *path);

/* Removes that file now. */
void interrupt_clean_up(void);
