/* Data on the move that holds a device up: collectives, and copies through pageable memory. */
#include "base/units.h"
#include "report/findings/rules.h"
#include "report/ranks.h"
#include "report/rates.h"

#include <math.h>

/* Of at least one byte. */
static const char *bandwidth(struct arena *arena, __int128 bytes, int64_t ns)
{
    return rate_of(arena, (double)bytes, MAX(ns, 1), "B/s").label;
}

static struct lap_number bytes_of_step(const struct findings *findings, int64_t bytes)
{
    return format_bytes((int64_t)findings_each(findings, (double)bytes));
}

static const char *communication_advice(struct findings *findings, int64_t comm_ns)
{
    struct job job = ranks_of(findings->arena, findings->summary);
    double wait_ns = 0;
    bool knows_waits = false;
    for_each (row, job.rows, job.count) {
        wait_ns += (double)MAX(row->wait_ns, 0);
        knows_waits |= row->wait_ns != NO_VALUE;
    }
    if (wait_ns > (double)comm_ns / 4)
        return arena_printf(
            findings->arena,
            "%.0f%% of all communication is waiting for the last rank: try evening out the ranks' work.",
            fmin(100 * wait_ns / (double)comm_ns, 100));
    if (findings->window.units < 2)
        return "One rank cannot tell a slow link from a late peer: try giving the traces of all ranks.";
    if (job.count > 1 && !knows_waits)
        return "It could not be matched across ranks, so it may be waiting for the last: try --view ranks for the one with most own time.";
    return "Try overlapping it with compute, or sending less, or less often.";
}

void find_exposed_comm(struct findings *findings)
{
    const struct breakdowns *breakdowns = &findings->summary->breakdowns;
    const struct communication_row *rows =
        breakdowns_rank(findings->arena, breakdowns, communication, work.covered_ns);
    const struct communication_row *top = NULL;
    int64_t comm_ns = 0;
    for_each (row, rows, breakdowns->communication.count) {
        amount_add(&comm_ns, row->work.ns);
        if (!top || row->exposed_ns > top->exposed_ns)
            top = row;
    }
    if (!top)
        return;
    double exposed_ns = 0;
    array_for_each (recording, &findings->summary->recordings) {
        array_for_each (device, &recording->devices)
            exposed_ns += (double)device->covered.exposed_comm_ns;
    }
    /* With several ranks, the table of collectives tells the transfer from the wait. */
    const char *rate = "";
    if (top->bus_bytes > 0 && findings->window.units < 2)
        rate = arena_printf(findings->arena, " for %s, or %s of bus bandwidth",
                            bytes_of_step(findings, top->bytes).text,
                            bandwidth(findings->arena, top->bus_bytes, top->bus_ns));
    const char *name = collective_kind_name(top->kind);
    struct finding *finding =
        findings_add(findings, "exposed_comm", name, exposed_ns, NOTABLE,
                     "Communication that no compute hides. The largest part, %s, takes %s%s%s. %s",
                     top->kind == COLLECTIVE_OTHER ? "whose collective the trace does not name" : name,
                     findings_each_time(findings, (double)top->work.covered_ns), findings_a_step(findings),
                     rate, communication_advice(findings, comm_ns));
    finding_advise(finding, kind_name(KIND_COMMUNICATION),
                   (struct remedy){"If communication took no time", .hides_communication = true});
}

/* A copy from pinned memory is seldom more than this many times as fast. */
enum { MOST_PINNED_GAIN = 4 };

static const char *advise_on_copies(const struct summary *summary, bool can_hide)
{
    if (!can_hide)
        return "There is too little other work to hide them behind. Try moving less data, and pinned memory";
    if (summary_first_described(summary)->producer == PRODUCER_PYTORCH)
        return "Try pinned memory (pin_memory=True) and non_blocking=True";
    return "Try pinned memory and asynchronous copies";
}

void find_pageable_copies(struct findings *findings)
{
    int64_t ns = 0;
    int64_t bytes = 0;
    array_for_each (row, &findings->summary->breakdowns.pageable) {
        amount_add(&ns, row->work.covered_ns);
        amount_add(&bytes, row->covered_bytes);
    }
    double exposed_ns = 0;
    array_for_each (recording, &findings->summary->recordings) {
        array_for_each (device, &recording->devices)
            exposed_ns += (double)device->covered.exposed_copy_ns;
    }
    const char *rate = "";
    if (bytes > 0)
        rate = arena_printf(findings->arena, ", moving %s%s at %s", bytes_of_step(findings, bytes).text,
                            findings_a_step(findings), bandwidth(findings->arena, bytes, ns));
    double cost_ns = fmin((double)ns, exposed_ns);
    bool can_hide = cost_ns < MOST_PINNED_GAIN * (findings->window.ns - cost_ns);
    struct finding *finding = findings_add(findings, "pageable_copies", "pageable memory", cost_ns, NOTABLE,
                                           "Copies to or from pageable memory hold up the %s%s. %s.",
                                           summary_device_word(findings->summary), rate,
                                           advise_on_copies(findings->summary, can_hide));
    finding_advise(finding, "Pageable",
                   can_hide ? (struct remedy){"With those copies hidden", SCENARIO_PAGEABLE}
                            : (struct remedy){0});
}
