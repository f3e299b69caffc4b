/* XPlane profiles, from JAX, TensorFlow and XLA. */
#pragma once

#include "read/formats.h"

format_sniffer xplane_sniff;
bool xplane_read(struct stream *stream, struct trace *trace, struct error *err);
