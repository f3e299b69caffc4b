#include "io/inflater.h"

#include "base/memory.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum {
    BLOCK_COUNT = 4,
    BLOCK_BYTES = 256 * 1024,
    /* gzread drops all that a call inflated if the call meets corrupt data, so calls are small. */
    CALL_BYTES = 64 * 1024,
    ZLIB_BUFFER_BYTES = 16 * 1024,
};

struct block {
    size_t size; /* short in the last block */
    int64_t position;
    char bytes[BLOCK_BYTES];
};

struct inflater {
    gzFile file;
    int64_t position;
    /* Set by the thread that calls zlib, when the input ends. */
    enum input_ending ending;
    int read_errno;

    struct block *blocks; /* a ring; NULL for plain input, which needs no thread */
    size_t taken_bytes;   /* of the block being read */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled_count;
    size_t emptied_count;
    bool is_closing;
};

/* Reads until `capacity` is reached or the input ends. */
static size_t read_fully(struct inflater *inflater, char *bytes, size_t capacity)
{
    for (size_t size = 0; size < capacity;) {
        int count = gzread(inflater->file, bytes + size, (unsigned)MIN(capacity - size, CALL_BYTES));
        if (count <= 0) {
            int status = Z_OK;
            int cause = errno;
            gzerror(inflater->file, &status);
            if (status == Z_ERRNO || status == Z_MEM_ERROR)
                inflater->read_errno = status == Z_ERRNO ? cause : ENOMEM;
            else if (status != Z_OK)
                inflater->ending = status == Z_BUF_ERROR ? INPUT_GZIP_CUT : INPUT_GZIP_CORRUPT;
            return size;
        }
        size += (size_t)count;
    }
    return capacity;
}

static void *inflate_ahead(void *argument)
{
    struct inflater *inflater = argument;
    for (bool more = true; more;) {
        struct block *block = &inflater->blocks[inflater->filled_count % BLOCK_COUNT];
        block->size = read_fully(inflater, block->bytes, BLOCK_BYTES);
        block->position = gzoffset(inflater->file);

        pthread_mutex_lock(&inflater->lock);
        inflater->filled_count++;
        pthread_cond_signal(&inflater->changed);
        while (inflater->filled_count - inflater->emptied_count == BLOCK_COUNT && !inflater->is_closing)
            pthread_cond_wait(&inflater->changed, &inflater->lock);
        more = block->size == BLOCK_BYTES && !inflater->is_closing;
        pthread_mutex_unlock(&inflater->lock);
    }
    return NULL;
}

static size_t take_inflated(struct inflater *inflater, char *bytes, size_t capacity)
{
    pthread_mutex_lock(&inflater->lock);
    if (inflater->taken_bytes == BLOCK_BYTES) {
        inflater->taken_bytes = 0;
        inflater->emptied_count++;
        pthread_cond_signal(&inflater->changed);
    }
    while (inflater->filled_count == inflater->emptied_count)
        pthread_cond_wait(&inflater->changed, &inflater->lock);
    pthread_mutex_unlock(&inflater->lock);

    const struct block *block = &inflater->blocks[inflater->emptied_count % BLOCK_COUNT];
    size_t size = MIN(capacity, block->size - inflater->taken_bytes);
    memcpy(bytes, block->bytes + inflater->taken_bytes, size);
    inflater->taken_bytes += size;
    inflater->position = block->position;
    return size;
}

struct inflater *inflater_open(int fd, struct error *err)
{
    struct inflater *inflater = memory_new(1, sizeof *inflater);
    inflater->file = memory_check(gzdopen(fd, "rb"));
    gzbuffer(inflater->file, ZLIB_BUFFER_BYTES);
    if (gzdirect(inflater->file))
        return inflater;

    inflater->blocks = memory_new(BLOCK_COUNT, sizeof *inflater->blocks);
    pthread_mutex_init(&inflater->lock, NULL);
    pthread_cond_init(&inflater->changed, NULL);
    int failure = pthread_create(&inflater->thread, NULL, inflate_ahead, inflater);
    if (!failure)
        return inflater;
    error_format(err, "cannot start a thread: %s", strerror(failure));
    free(inflater->blocks);
    inflater->blocks = NULL;
    inflater_close(inflater);
    return NULL;
}

bool inflater_read(struct inflater *inflater, char *bytes, size_t capacity, size_t *size, struct error *err)
{
    if (inflater->blocks) {
        *size = take_inflated(inflater, bytes, capacity);
    } else {
        *size = inflater->read_errno ? 0 : read_fully(inflater, bytes, capacity);
        inflater->position += (int64_t)*size;
    }
    return *size > 0 || !inflater->read_errno || error_set(err, "%s", strerror(inflater->read_errno));
}

bool inflater_is_gzip(const struct inflater *inflater)
{
    return inflater->blocks != NULL;
}

enum input_ending inflater_ending(const struct inflater *inflater)
{
    return inflater->ending;
}

int64_t inflater_position(const struct inflater *inflater)
{
    return inflater->position;
}

void inflater_close(struct inflater *inflater)
{
    if (!inflater)
        return;
    if (inflater->blocks) {
        pthread_mutex_lock(&inflater->lock);
        inflater->is_closing = true;
        pthread_cond_signal(&inflater->changed);
        pthread_mutex_unlock(&inflater->lock);
        pthread_join(inflater->thread, NULL);
        pthread_cond_destroy(&inflater->changed);
        pthread_mutex_destroy(&inflater->lock);
        free(inflater->blocks);
    }
    gzclose_r(inflater->file);
    free(inflater);
}
