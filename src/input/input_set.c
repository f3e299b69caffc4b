#include "input/input_set.h"

#include "io/sink.h"

#include <uv.h>

size_t input_options_thread_count(const struct input_options *input_options)
{
    enum { MOST_THREADS = 1024 };
    if (input_options->jobs)
        return (size_t)MIN(input_options->jobs, MOST_THREADS);
    return input_options->communicator.mpi ? 1 : uv_available_parallelism();
}

bool input_set_protect(const struct input_set *input_set, const char *path, struct error *err)
{
    array_for_each (input, &input_set->inputs.files) {
        bool exists = input->identity.inode != 0;
        const char *file = text_is(input->path, "-") ? NULL : input->path;
        if (input->archive)
            file = input->archive;
        if (exists && !input->is_skipped && !sink_protect(path, file, "an input", err))
            return false;
    }
    return true;
}

void input_set_free(struct input_set *input_set)
{
    inputs_free(&input_set->inputs);
    summary_free(&input_set->summary);
    results_free(&input_set->results);
    entries_free(&input_set->entries);
    scrape_interval_free(&input_set->scrapes);
}
