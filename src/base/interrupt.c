#include "base/interrupt.h"

#include "base/memory.h"

#include <signal.h>

static volatile sig_atomic_t caught;

static void on_signal(int number)
{
    caught = number;
}

void interrupt_watch(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction old;
        /* Under nohup a hang-up stays ignored. */
        if (signals[i] != SIGHUP || (sigaction(SIGHUP, NULL, &old) == 0 && old.sa_handler != SIG_IGN))
            sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
}

int interrupt_signal(void)
{
    return caught;
}
