#include "io/child.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/memory.h"
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define TICK_NS (200 * NS_PER_MS)
#define GRACE_NS NS_PER_SECOND

void child_init_attributes(posix_spawnattr_t *attributes, const sigset_t *mask, short flags)
{
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_init(attributes);
    posix_spawnattr_setsigmask(attributes, mask);
    posix_spawnattr_setsigdefault(attributes, &ignored_here);
    posix_spawnattr_setflags(attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
}

static int spawn(struct child *child)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, child->stdout_path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, child->stderr_path, O_WRONLY | O_CREAT | O_TRUNC,
                                     0666);

    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    child_init_attributes(&attributes, &none, POSIX_SPAWN_SETPGROUP);

    char shell[] = "sh";
    char option[] = "-c";
    char *text = memory_check(strdup(child->command));
    int failure = posix_spawn(&child->pid, "/bin/sh", &files, &attributes,
                              (char *[]){shell, option, text, NULL}, environ);
    free(text);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static int spawn_all(struct child *children, size_t count)
{
    int failure = 0;
    for (size_t i = 0; !failure && i < count; i++) {
        failure = spawn(&children[i]);
        if (failure)
            children[i].pid = 0;
    }
    return failure;
}

struct siblings {
    struct child *children;
    size_t count;
};

static int spawn_siblings(void *context)
{
    struct siblings *siblings = context;
    return spawn_all(siblings->children, siblings->count);
}

/* Children inherit the CPUs of their parent. */
static int spawn_on_one_cpu(struct child *children, size_t count)
{
    return platform_call_on_one_cpu(spawn_siblings, &(struct siblings){children, count});
}

static void wait_for_signal(const sigset_t *child_signal, int64_t patience_ns)
{
    platform_take_signal(child_signal, patience_ns, NULL);
}

/* It leaves the child unreaped, so that its group's id cannot pass to another process. */
static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

static void end_group(pid_t pid, const sigset_t *child_signal)
{
    kill(-pid, SIGTERM);
    int64_t until_ns = now_ns() + GRACE_NS;
    while (now_ns() < until_ns && !has_ended(pid))
        wait_for_signal(child_signal, until_ns - now_ns());
    kill(-pid, SIGKILL);
}

static int64_t ns_of(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * INT64_C(1000);
}

/* `was_stopped` says that end_group ended it. */
static void reap(struct child *child, bool was_stopped)
{
    struct child_outcome *outcome = &child->outcome;
    int status = 0;
    struct rusage usage = {0};
    wait4(child->pid, &status, 0, &usage);
    child->pid = 0;
    if (was_stopped)
        outcome->ending = interrupt_signal() ? CHILD_INTERRUPTED : CHILD_OUT_OF_TIME;
    else
        outcome->ending = WIFEXITED(status) ? CHILD_EXITED : CHILD_KILLED;
    outcome->code = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
    outcome->cpu_ns = ns_of(usage.ru_utime) + ns_of(usage.ru_stime);
}

/* Returns whether any is still running. */
static bool reap_ended(struct child *children, size_t count, int64_t start_ns)
{
    bool is_any_running = false;
    for_each (child, children, count) {
        if (!child->pid)
            continue;
        child->outcome.wall_ns = now_ns() - start_ns;
        if (has_ended(child->pid))
            reap(child, false);
        is_any_running = is_any_running || child->pid;
    }
    return is_any_running;
}

bool child_run(struct child *children, size_t count, const struct child_watch *watch, struct error *err)
{
    sigset_t child_signal;
    sigset_t old_mask;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); /* ignoring it is inherited, and would lose the exit status */
    pthread_sigmask(SIG_BLOCK, &child_signal, &old_mask);

    int64_t start_ns = now_ns();
    int failure = count > 1 ? spawn_on_one_cpu(children, count) : spawn_all(children, count);
    while (!failure && !interrupt_signal() && now_ns() < watch->deadline_ns) {
        wait_for_signal(&child_signal, MIN(TICK_NS, watch->deadline_ns - now_ns()));
        if (!reap_ended(children, count, start_ns))
            break;
        watch->tick(watch->context);
    }
    for_each (child, children, count) {
        if (!child->pid)
            continue;
        end_group(child->pid, &child_signal);
        reap(child, true);
    }
    pthread_sigmask(SIG_SETMASK, &old_mask, NULL);
    if (failure)
        return error_set(err, "cannot run a command: %s", strerror(failure));
    return true;
}
