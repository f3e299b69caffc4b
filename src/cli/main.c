#include "base/interrupt.h"
#include "cli/output.h"
#include "cli/verbs.h"

#include <laptime/laptime.h>

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

static const struct verb {
    const char *name;
    const char *help;
    int (*run)(int argc, char **argv);
} verbs[] = {
    {"report", "where did the time go? Reads a profiler's trace", report_main},
    {"compare", "did my change really make it slower? Reads or runs benchmarks", compare_main},
    {"load", "what can this server take? Measures an inference server", load_main},
    {"model", "which model is this? Reads a SavedModel, safetensors or GGUF", model_main},
    {"export", "every span of a trace, for Perfetto, DuckDB or Spark", export_main},
};

static void exit_without_memory(void)
{
    fputs("laptime: out of memory\n", stderr);
    interrupt_clean_up();
    _exit(EXIT_BAD_INPUT);
}

static void write_help(FILE *out)
{
    fputs("Usage: laptime VERB [OPTION]... [FILE]...\n\n", out);
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        fprintf(out, "  %-9s %s\n", verbs[i].name, verbs[i].help);
    fputs("\nExample: laptime report trace.json.gz\n"
          "laptime VERB --help describes a verb, and laptime --version prints the version.\n",
          out);
}

static int run(int argc, char **argv)
{
    const char *slash = argc ? strrchr(argv[0], '/') : NULL;
    if (argc && text_is(slash ? slash + 1 : argv[0], "perf_analyzer"))
        return load_main(argc, argv);
    if (argc < 2) {
        write_help(stderr);
        return EXIT_BAD_INPUT;
    }
    const char *word = argv[1];
    if (text_is(word, "--help") || text_is(word, "-h") || text_is(word, "help")) {
        write_help(stdout);
        return EXIT_DONE;
    }
    if (text_is(word, "--version")) {
        printf("laptime %s\n", lap_version());
        return EXIT_DONE;
    }

    struct spelling spelling = {.typed = word};
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (text_is(word, verbs[i].name))
            return verbs[i].run(argc - 1, argv + 1);
        spelling_offer(&spelling, verbs[i].name);
    }
    struct error err;
    if (access(word, F_OK) == 0)
        error_format(&err, "no verb \"%s\"; did you mean \"laptime report %s\"?", word, word);
    else
        error_format(&err, "no verb \"%s\"; did you mean \"%s\"?", word, spelling.nearest);
    return (int)output_error(&err);
}

int main(int argc, char **argv)
{
    memory_on_exhaustion(exit_without_memory);
#ifdef M_MXFAST
    /* Otherwise glibc puts off merging the pieces of a freed JSON tree, until they have left the cache. */
    mallopt(M_MXFAST, 0);
#endif
    /* A limit on file size is then an error like a full disk, and the temporary file is removed. */
    signal(SIGXFSZ, SIG_IGN);
    int status = run(argc, argv);
    if (fflush(stdout) != 0 && status == EXIT_DONE) {
        struct error err;
        error_format(&err, "standard output: %s", strerror(errno));
        return (int)output_error(&err);
    }
    return status;
}
