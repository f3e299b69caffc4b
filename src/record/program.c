#include "record/program.h"

#include "base/clock.h"
#include "base/platform.h"
#include "io/child.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define GRACE_NS (10 * NS_PER_SECOND)
#define ENDING_TICK_NS (20 * NS_PER_MS)

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL_BASE = 128 };

typedef ARRAY(char *) word_list;
typedef ARRAY(pid_t) pid_list;

static bool is_replaced(const char *variable, const text_list *variables)
{
    array_for_each (other, variables) {
        if (strncmp(variable, *other, strcspn(*other, "=") + 1) == 0)
            return true;
    }
    return false;
}

/* Appends copies that posix_spawn can take, and the NULL that ends them. */
static void append_words(struct arena *arena, word_list *list, const text_list *words)
{
    array_for_each (word, words)
        array_push(list, arena_strdup(arena, *word));
    array_push(list, NULL);
}

static int spawn(struct program *program, char **argv, char **environment, bool sends_stdout_to_stderr)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    if (sends_stdout_to_stderr)
        posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    child_init_attributes(&attributes, &program->old_mask, 0);
    int failure = posix_spawnp(&program->pid, argv[0], &files, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

static void watch_signals(struct program *program)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP};
    sigemptyset(&program->watched);
    for_each (number, signals, COUNT_OF(signals))
        sigaddset(&program->watched, *number);
    signal(SIGCHLD, SIG_DFL); /* ignoring it is inherited, and would lose the exit status */
    pthread_sigmask(SIG_BLOCK, &program->watched, &program->old_mask);
}

bool program_start(struct program *program, const text_list *words, const text_list *variables,
                   bool sends_stdout_to_stderr, struct error *err)
{
    *program = (struct program){0};
    struct arena arena = {0};
    word_list argv = {0};
    word_list environment = {0};
    append_words(&arena, &argv, words);
    for (char **variable = environ; *variable; variable++) {
        if (!is_replaced(*variable, variables))
            array_push(&environment, *variable);
    }
    append_words(&arena, &environment, variables);

    watch_signals(program);
    int failure = spawn(program, argv.items, environment.items, sends_stdout_to_stderr);
    array_free(&argv);
    array_free(&environment);
    arena_free(&arena);
    if (!failure)
        return true;
    program_release(program);
    program->status = failure == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    const char *name = words->items[0];
    if (slice_ends_with(slice_of(name), ".py"))
        return error_set(err, "%s: %s; did you mean \"python %s\"?", name, strerror(failure), name);
    if (strpbrk(name, " ="))
        return error_set(err, "%s: %s; a command is separate words, and sh -c runs a line of the shell", name,
                         strerror(failure));
    return error_set(err, "%s: %s", name, strerror(failure));
}

static void reap(struct program *program)
{
    int status = 0;
    if (program->has_ended || waitpid(program->pid, &status, WNOHANG) != program->pid)
        return;
    program->has_ended = true;
    program->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    program->status = WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

int program_wait(struct program *program, int64_t patience_ns, int own_signal)
{
    bool is_from_terminal = false;
    int number = platform_take_signal(&program->watched, patience_ns, &is_from_terminal);
    reap(program);
    if (number <= 0 || number == SIGCHLD)
        return 0;
    if (number == own_signal)
        return number;
    /* The terminal's keys signal the whole group, but its hanging up only the session's leader. */
    bool has_it_too = is_from_terminal && !(number == SIGHUP && getsid(0) == getpid());
    if (!has_it_too && !program->has_ended)
        kill(program->pid, number);
    return number == SIGTSTP ? number : 0;
}

static bool has_pid(const pid_list *pids, pid_t pid)
{
    array_for_each (each, pids) {
        if (*each == pid)
            return true;
    }
    return false;
}

static void add_if_child(void *context, pid_t pid)
{
    pid_list *family = context;
    if (!has_pid(family, pid) && has_pid(family, platform_parent_of(pid)))
        array_push(family, pid);
}

/* Adds the descendants of those in `family`, parents first. Ranks have sessions of their own under torchrun,
 * so a signal to the group would miss them, and it would hit the rest of laptime's pipeline. */
static void add_descendants(pid_list *family)
{
    for (size_t known = 0; known < family->count;) {
        known = family->count;
        platform_each_process(add_if_child, family);
    }
}

/* At once, so that no id is kept for long enough to pass to another process. */
static void forget_the_ended(pid_list *family)
{
    size_t count = 0;
    array_for_each (pid, family) {
        if (platform_parent_of(*pid))
            family->items[count++] = *pid;
    }
    family->count = count;
}

void program_end(struct program *program)
{
    pid_list family = {0};
    array_push(&family, program->pid);
    add_descendants(&family);
    array_for_each (pid, &family)
        kill(*pid, SIGTERM);
    for (int64_t until_ns = now_ns() + GRACE_NS; family.count && now_ns() < until_ns;) {
        program_wait(program, ENDING_TICK_NS, 0);
        forget_the_ended(&family);
    }
    add_descendants(&family);
    array_for_each (pid, &family)
        kill(*pid, SIGKILL);
    while (!program->has_ended)
        program_wait(program, ENDING_TICK_NS, 0);
    array_free(&family);
}

void program_release(struct program *program)
{
    /* What was meant for the program is not to end laptime before its report. */
    while (platform_take_signal(&program->watched, 0, NULL))
        continue;
    pthread_sigmask(SIG_SETMASK, &program->old_mask, NULL);
}
