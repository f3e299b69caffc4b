/* The SQLite export of Nsight Systems. */
#pragma once

#include "read/formats.h"

format_sniffer nsys_sniff;
bool nsys_read(struct stream *stream, struct trace *trace, struct error *err);
