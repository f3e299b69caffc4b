/* The tables of devices: how busy they were, why they were idle, and where the host waited for them. */
#pragma once

#include "report/view.h"

view_maker view_gpu, view_idle, view_syncs;
