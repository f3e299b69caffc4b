/* Reading on several threads. Each worker holds one trace at a time. Summaries are merged in the order of the
 * inputs, so a saved one has the same bytes however many workers made it. */
#include "base/parallel.h"
#include "base/units.h"
#include "input/reading/reading.h"

#include <pthread.h>
#include <uv.h>

/* A trace takes less memory than this many times its file, and its gzip file is this many times smaller. */
enum { MEMORY_PER_BYTE = 2, GZIP_RATIO = 15 };

/* How many jobs for each worker may be started but not yet merged. */
enum { LEAD_PER_WORKER = 8 };

/* One file to read. A worker fills it, and frees what it points to once it is merged. */
struct job {
    size_t input;            /* an index into the inputs */
    struct summary *summary; /* NULL until the job is done */
    struct error *err;       /* NULL unless it failed */
    bool has_spans;          /* otherwise the file is left for the main thread */
};

/* What the workers of one call of reading_in_parallel share. */
struct worker_pool {
    struct reading *reading;
    ARRAY(struct job) jobs;
    size_t worker_count;
    pthread_mutex_t lock; /* guards the jobs that are not merged, and all below */
    pthread_cond_t has_merged;
    size_t started;  /* jobs that a worker has taken */
    size_t merged;   /* jobs that are merged; always the first ones */
    bool is_merging; /* the one worker that set it may write to `reading` */
};

static void do_job(const struct worker_pool *pool, struct job *job)
{
    struct reading *reading = pool->reading;
    const struct format *format = reading->format;
    struct stream stream;
    struct error err;
    job->summary = memory_new(1, sizeof *job->summary);
    const struct input *input = &reading->input_set->inputs.files.items[job->input];
    /* With several workers, merge_finished shows the progress by files. */
    struct progress *progress = pool->worker_count == 1 ? &reading->progress : NULL;
    job->has_spans = format_open_input(&stream, input, &format, progress, &err) && format_has_spans(format);
    if (job->has_spans && !reading_read_spans(reading, format, &stream, job->input, job->summary, &err)) {
        job->err = memory_new(1, sizeof err);
        *job->err = err;
    }
    stream_close(&stream);
}

static void merge_job(struct reading *reading, struct job job)
{
    struct error err;
    if (job.err) {
        reading_set_outcome(reading, job.input, false, job.err);
    } else if (job.has_spans) {
        bool ok = summary_merge(&reading->input_set->summary, job.summary, &err);
        reading_set_outcome(reading, job.input, ok, &err);
    }
}

static void free_job(struct job *job)
{
    if (job->summary)
        summary_free(job->summary);
    free(job->summary);
    free(job->err);
    *job = (struct job){0};
}

/* Merges the jobs that are done, up to the first that is not. The caller holds the lock, which is let go
 * meanwhile, so that other workers can take their next files. */
static void merge_finished(struct worker_pool *pool)
{
    struct reading *reading = pool->reading;
    if (pool->is_merging)
        return;
    pool->is_merging = true;
    while (pool->merged < pool->jobs.count && pool->jobs.items[pool->merged].summary) {
        struct job job = pool->jobs.items[pool->merged];
        pthread_mutex_unlock(&pool->lock);
        merge_job(reading, job);
        pthread_mutex_lock(&pool->lock);
        pool->merged++;
        pthread_cond_broadcast(&pool->has_merged);
    }
    pool->is_merging = false;
    if (pool->worker_count > 1 && progress_is_due(&reading->progress))
        progress_draw(&reading->progress, "%s of %s files read", format_count(pool->merged).text,
                      format_count(pool->jobs.count).text);
}

static void work(void *argument, size_t worker)
{
    (void)worker;
    struct worker_pool *pool = argument;
    ARRAY(size_t) own_jobs = {0};
    size_t freed_count = 0;
    pthread_mutex_lock(&pool->lock);
    while (pool->started < pool->jobs.count) {
        /* One slow file must not let summaries pile up behind it. */
        if (pool->started - pool->merged > LEAD_PER_WORKER * pool->worker_count) {
            pthread_cond_wait(&pool->has_merged, &pool->lock);
            continue;
        }
        size_t index = pool->started++;
        struct job job = pool->jobs.items[index];
        size_t merged = pool->merged;
        pthread_mutex_unlock(&pool->lock);
        /* Each thread has a heap of its own, and waits while another frees into it. */
        while (freed_count < own_jobs.count && own_jobs.items[freed_count] < merged)
            free_job(&pool->jobs.items[own_jobs.items[freed_count++]]);
        array_push(&own_jobs, index);
        do_job(pool, &job);
        pthread_mutex_lock(&pool->lock);
        pool->jobs.items[index] = job;
        merge_finished(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    array_free(&own_jobs);
}

/* As many as there are cores, if half the memory that this process may use holds the largest trace for each.
 */
static size_t usual_worker_count(const struct worker_pool *pool)
{
    uint64_t largest = 1;
    uint64_t memory = uv_get_total_memory();
    uint64_t limit = uv_get_constrained_memory();
    array_for_each (job, &pool->jobs) {
        const struct input *input = &pool->reading->input_set->inputs.files.items[job->input];
        uint64_t needed = (uint64_t)input->size_bytes * MEMORY_PER_BYTE;
        if (input_uncompressed_name(input->path).size < strlen(input->path))
            needed *= GZIP_RATIO;
        largest = MAX(largest, needed);
    }
    if (limit)
        memory = MIN(memory, limit);
    return MAX(MIN(uv_available_parallelism(), memory / 2 / largest), 1);
}

static size_t wanted_worker_count(const struct worker_pool *pool, size_t stride)
{
    if (pool->reading->input_options->jobs || stride > 1 || pool->jobs.count < 2)
        return input_options_thread_count(pool->reading->input_options);
    return usual_worker_count(pool);
}

void reading_in_parallel(struct reading *reading, size_t first, size_t stride)
{
    struct worker_pool pool = {reading, .lock = PTHREAD_MUTEX_INITIALIZER,
                               .has_merged = PTHREAD_COND_INITIALIZER};
    size_t count = 0;
    array_for_each (input, &reading->input_set->inputs.files) {
        if (input_can_be_shared(input) && count++ % stride == first)
            array_push(&pool.jobs, (struct job){(size_t)(input - reading->input_set->inputs.files.items)});
    }
    size_t wanted = wanted_worker_count(&pool, stride);
    pool.worker_count = MAX(MIN(wanted, pool.jobs.count), 1);
    reading->jobs_for_file = input_options_thread_count(reading->input_options) / pool.worker_count;

    parallel_for(pool.worker_count, pool.worker_count, work, &pool);
    array_for_each (job, &pool.jobs)
        free_job(job);
    array_free(&pool.jobs);
}
