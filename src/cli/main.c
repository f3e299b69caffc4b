/* The program's entry: sets up signals and the allocator, and hands the command line to a verb. */
#include "base/interrupt.h"
#include "base/path.h"
#include "base/platform.h"
#include "cli/output.h"
#include "cli/verbs.h"
#include "net/tls.h"

#include <laptime/laptime.h>

#include <errno.h>
#include <signal.h>

static void exit_without_memory(void)
{
    interrupt_die("laptime: out of memory\n", EXIT_BAD_INPUT);
}

static void exit_on_signal(int number)
{
    if (number == SIGPIPE)
        interrupt_die("laptime: the output is not whole, since its pipe was closed\n", EXIT_BAD_INPUT);
    else
        interrupt_die("laptime: an input file shrank, or its disk failed, while it was read\n",
                      EXIT_BAD_INPUT);
}

static int run(int argc, char **argv)
{
    /* Through a link of that name, laptime stands in for perf_analyzer. */
    if (argc && text_is(path_name(argv[0]), "perf_analyzer"))
        return load_main(argc, argv);
    if (argc < 2) {
        verbs_write_help(stderr);
        return EXIT_BAD_INPUT;
    }
    const char *word = argv[1];
    bool wants_help = text_is(word, "--help") || text_is(word, "-h") || text_is(word, "help");
    if (wants_help && (argc == 2 || *argv[2] == '-')) {
        verbs_write_help(stdout);
        return EXIT_DONE;
    }
    if (text_is(word, "--version")) {
        printf("laptime %s\n", lap_version());
        return EXIT_DONE;
    }

    struct error err;
    const struct verb *verb = verb_named(wants_help ? argv[2] : word, &err);
    if (!verb)
        return (int)output_error(&err);
    if (wants_help)
        return verb->run(2, (char *[]){argv[2], (char[]){"--help"}, NULL});
    return verb->run(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    memory_on_exhaustion(exit_without_memory);
    platform_tune_allocator();
    tls_keep_to_own_settings();
    /* A limit on file size is then an error like a full disk, and the temporary file is removed. */
    signal(SIGXFSZ, SIG_IGN);
    /* SIGBUS comes from a file that is mapped. */
    struct sigaction on_fault = {.sa_handler = exit_on_signal};
    sigaction(SIGBUS, &on_fault, NULL);
    sigaction(SIGPIPE, &on_fault, NULL);
    int status = run(argc, argv);
    if (fflush(stdout) != 0 && status == EXIT_DONE) {
        struct error err;
        error_format(&err, "standard output: %s", strerror(errno));
        return (int)output_error(&err);
    }
    return status;
}
