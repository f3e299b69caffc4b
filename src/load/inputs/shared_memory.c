#include "load/inputs/shared_memory.h"

#include "base/clock.h"
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns 0 or an errno value. */
static int write_inputs(int fd, const struct requests *requests)
{
    for_each (payload, requests->payloads, requests->count) {
        for_each (input, payload->inputs, payload->input_count) {
            off_t offset = (off_t)input->shared_offset;
            for_each (item, input->items, input->item_count) {
                if (pwrite(fd, item->bytes, item->size, offset) != (ssize_t)item->size)
                    return errno ? errno : EIO;
                offset += (off_t)item->size;
            }
        }
    }
    return 0;
}

/* `inputs` is NULL for the region of outputs. */
static bool set_up_region(struct region *region, struct client *client, size_t size,
                          const struct requests *inputs, struct error *err)
{
    char key[sizeof region->key];
    snprintf(key, sizeof key, "/laptime_%s_%ld_%llx", inputs ? "input" : "output", (long)getpid(),
             (unsigned long long)now_ns());
    int fd = shm_open(key, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return error_set(err, "cannot make shared memory: %s", strerror(errno));
    memcpy(region->key, key, sizeof key);
    /* Reserved now, or a full /dev/shm would kill the server when it writes. */
    size = MAX(size, 1);
    int failure = platform_reserve_file(fd, size);
    if (!failure && inputs)
        failure = write_inputs(fd, inputs);
    close(fd);
    if (failure)
        return error_set(err, "cannot fill %s of shared memory: %s", format_bytes((int64_t)size).text,
                         strerror(failure));

    /* An answer can be lost after the server has acted. */
    region->is_registered = true;
    json_object *answer = client_ask(
        client, (struct query){ASK_REGISTER_MEMORY, region->key + 1, .key = region->key, .size = size}, err);
    json_object_put(answer);
    return answer ||
           error_wrap(err, "failed to register shared memory, which needs the server on this machine");
}

bool shared_memory_set_up(struct shared_memory *memory, struct client *client,
                          const struct requests *requests, struct error *err)
{
    client->input_region = memory->inputs.key + 1;
    client->output_region = memory->outputs.key + 1;
    return set_up_region(&memory->inputs, client, requests->input_bytes, requests, err) &&
           set_up_region(&memory->outputs, client, requests->output_bytes, NULL, err);
}

void shared_memory_remove(struct shared_memory *memory)
{
    if (*memory->inputs.key)
        shm_unlink(memory->inputs.key);
    if (*memory->outputs.key)
        shm_unlink(memory->outputs.key);
}

void shared_memory_release(struct shared_memory *memory, struct client *client)
{
    shared_memory_remove(memory);
    const struct region *regions[] = {&memory->inputs, &memory->outputs};
    for (size_t i = 0; i < COUNT_OF(regions); i++) {
        struct error ignored;
        if (regions[i]->is_registered)
            json_object_put(
                client_ask(client, (struct query){ASK_UNREGISTER_MEMORY, regions[i]->key + 1}, &ignored));
    }
    *memory = (struct shared_memory){0};
}
