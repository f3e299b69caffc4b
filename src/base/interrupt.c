#include "base/interrupt.h"

#include "base/memory.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t caught;
static bool is_watching;
static const char *_Atomic unfinished_path;

static void on_signal(int number)
{
    caught = number;
}

static void handle_signals(struct sigaction action)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction old;
        /* Under nohup a hang-up stays ignored. */
        if (signals[i] != SIGHUP || (sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler != SIG_IGN))
            sigaction(signals[i], &action, NULL);
    }
}

void interrupt_watch(void)
{
    is_watching = true;
    handle_signals((struct sigaction){.sa_handler = on_signal});
}

int interrupt_signal(void)
{
    return caught;
}

static void clean_up(void)
{
    const char *path = unfinished_path;
    if (path)
        unlink(path);
}

static void clean_up_and_die(int number)
{
    clean_up();
    raise(number);
}

void interrupt_die(const char *message, int status)
{
    clean_up();
    /* Not stdio, whose lock the thread may hold. */
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(status);
}

void interrupt_removes(const char *path)
{
    unfinished_path = path;
    if (path && !is_watching)
        handle_signals((struct sigaction){.sa_handler = clean_up_and_die, .sa_flags = (int)SA_RESETHAND});
}
