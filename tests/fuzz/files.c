/* A libFuzzer target for every reader of files, with all that follows it. The input's size picks the command.
 */
#include "base/memory.h"
#include "cli/verbs.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const struct {
        int (*run)(int argc, char **argv);
        const char *format;
        int path_count;
    } commands[] = {
        {report_main, "--format=text", 1}, {report_main, "--format=json", 1},
        {report_main, "--format=html", 1}, {compare_main, "--format=html", 2},
        {export_main, "--format=json", 1}, {model_main, "--format=text", 2},
    };
    int fds[] = {memfd_create("a", 0), memfd_create("b", 0)};
    char words[4][32] = {"laptime"}, *argv[] = {words[0], words[1], words[2], words[3], NULL};
    for (int i = 0; i < 2; i++) {
        if (write(fds[i], bytes, size) != (ssize_t)size)
            abort();
        snprintf(words[2 + i], sizeof words[0], "/proc/self/fd/%d", fds[i]);
    }
    size_t index = size % COUNT_OF(commands);
    snprintf(words[1], sizeof words[1], "%s", commands[index].format);
    argv[2 + commands[index].path_count] = NULL;
    commands[index].run(2 + commands[index].path_count, argv);
    close(fds[0]);
    close(fds[1]);
    return 0;
}
