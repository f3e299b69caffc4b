#include "load/protocol.h"

enum { LARGEST_COPIED_BYTES = 16 * 1024 };

static void close_small(struct part_builder *builder)
{
    if (builder->small.count)
        array_push(&builder->parts,
                   (struct slice){arena_copy(builder->arena, builder->small.items, builder->small.count),
                                  builder->small.count});
    builder->small.count = 0;
}

void parts_add(struct part_builder *builder, struct slice bytes)
{
    if (bytes.size <= LARGEST_COPIED_BYTES) {
        buffer_append(&builder->small, bytes.bytes, bytes.size);
        return;
    }
    close_small(builder);
    array_push(&builder->parts, bytes);
}

void parts_finish(struct part_builder *builder, struct payload *payload)
{
    close_small(builder);
    struct slice *parts = arena_new(builder->arena, struct slice, builder->parts.count);
    payload->size = 0;
    for (size_t i = 0; i < builder->parts.count; i++) {
        parts[i] = builder->parts.items[i];
        payload->size += parts[i].size;
    }
    payload->parts = parts;
    payload->part_count = builder->parts.count;
    array_free(&builder->small);
    array_free(&builder->parts);
}
