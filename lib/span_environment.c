/* LAPTIME_SPANS and LAPTIME_SPANS_LAST, which record a program's spans without a call of its own. */
#include "internal/platform.h"
#include "internal/spans.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char exit_path[PATH_MAX]; /* LAPTIME_SPANS, made absolute */
static pid_t first_process;      /* the one that read the environment */

/* A forked child must not replace its parent's trace, so it adds its id to the name. */
static void write_at_exit(void)
{
    char path[PATH_MAX + 32];
    const char *mark = strstr(exit_path, "%p");
    if (mark)
        snprintf(path, sizeof path, "%.*s%ld%s", (int)(mark - exit_path), exit_path, (long)getpid(),
                 mark + 2);
    else
        snprintf(path, sizeof path, "%s.%ld", exit_path, (long)getpid());
    if (mark || getpid() != first_process)
        lap_spans_write(path);
    else
        lap_spans_write(exit_path);
}

/* The program may change its folder before it ends, so a relative path is resolved now. */
static bool set_exit_path(const char *path)
{
    char folder[PATH_MAX] = "";
    if (*path != '/' && !getcwd(folder, sizeof folder))
        return false;
    int length = snprintf(exit_path, sizeof exit_path, "%s%s%s", folder, *folder ? "/" : "", path);
    return length < (int)sizeof exit_path;
}

void lap_spans_obey_environment(void)
{
    const char *path = lap_platform_trusted_variable("LAPTIME_SPANS");
    const char *last = lap_platform_trusted_variable("LAPTIME_SPANS_LAST");
    if (!path || !*path || !set_exit_path(path))
        return;
    first_process = getpid();
    lap_spans_options options = {last ? strtoul(last, NULL, 10) : 0, last != NULL};
    /* If those options are refused, the defaults still give a trace. */
    if (lap_spans_start(&options) == LAP_OK || lap_spans_start(NULL) == LAP_OK)
        atexit(write_at_exit);
}
