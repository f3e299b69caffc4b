"""Just enough of protobuf's wire format to write test inputs."""

import struct


def varint(number):
    number &= 2**64 - 1
    out = bytearray()
    while number >= 0x80:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def field(number, value):
    """None is absent, and a list repeats."""
    if value is None:
        return b""
    if isinstance(value, list | tuple):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """The values of fields 1, 2 and so on."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1))
