/* The protobuf wire format, with no schema and no heap: a cursor over fields, and a writer. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum proto_wire { PROTO_VARINT = 0, PROTO_FIXED64 = 1, PROTO_BYTES = 2, PROTO_FIXED32 = 5 };

struct proto {
    const char *at;
    const char *end;
    bool is_broken; /* `at` is then the start of the field at fault */
};

struct proto_field {
    uint32_t number;
    enum proto_wire wire;
    uint64_t value;     /* of a varint, or the bits of a fixed field; 0 for bytes */
    struct slice bytes; /* empty for the others */
};

static inline struct proto proto_of(struct slice message)
{
    return (struct proto){message.bytes, message.size ? message.bytes + message.size : message.bytes};
}

static inline bool proto_read_varint(struct proto *proto, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; proto->at < proto->end && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*proto->at++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* Little-endian. */
static inline bool proto_read_fixed(struct proto *proto, size_t size, uint64_t *value)
{
    if ((size_t)(proto->end - proto->at) < size)
        return false;
    *value = 0;
    for (size_t i = 0; i < size; i++)
        *value |= (uint64_t)(unsigned char)*proto->at++ << 8 * i;
    return true;
}

/* False at the end, or if the message is broken. */
static inline bool proto_next(struct proto *proto, struct proto_field *field)
{
    const char *start = proto->at;
    uint64_t tag = 0, size = 0;
    if (start == proto->end)
        return false;
    bool ok = proto_read_varint(proto, &tag) && tag >> 3 != 0 && tag <= UINT32_MAX;
    *field = (struct proto_field){(uint32_t)(tag >> 3), (enum proto_wire)(tag & 7), 0, {start, 0}};
    if (field->wire == PROTO_VARINT) {
        ok = ok && proto_read_varint(proto, &field->value);
    } else if (field->wire == PROTO_BYTES) {
        ok = ok && proto_read_varint(proto, &size) && size <= (uint64_t)(proto->end - proto->at);
        field->bytes = (struct slice){proto->at, ok ? size : 0};
        proto->at += field->bytes.size;
    } else {
        ok = ok && (field->wire == PROTO_FIXED64 || field->wire == PROTO_FIXED32) &&
             proto_read_fixed(proto, field->wire == PROTO_FIXED64 ? 8 : 4, &field->value);
    }
    proto->is_broken = !ok;
    proto->at = ok ? proto->at : start;
    return ok;
}

void proto_write_varint(buffer *out, uint64_t value);
void proto_write_integer(buffer *out, uint32_t number, uint64_t value);
void proto_write_bytes(buffer *out, uint32_t number, struct slice bytes);

/* The tag and the length of a field whose bytes follow. */
void proto_write_length(buffer *out, uint32_t number, size_t size);

/* Writes `message` as a field, and empties it for the next. */
void proto_write_message(buffer *out, uint32_t number, buffer *message);
