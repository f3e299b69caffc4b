#include "trace/damage.h"

#include <string.h>

void damage_note(struct damage *damage, enum damage_kind kind, int64_t offset)
{
    struct damage_tally *tally = &damage->kinds[kind];
    if (tally->count++ == 0 || offset < tally->first_offset)
        tally->first_offset = offset;
}

void damage_note_unread(struct damage *damage, int64_t dur_ns, int64_t offset)
{
    damage_note(damage, DAMAGE_UNREAD, offset);
    if (dur_ns > 0 && __builtin_add_overflow(damage->unread_ns, dur_ns, &damage->unread_ns))
        damage->unread_ns = INT64_MAX;
}

void damage_join(struct damage *whole, const struct damage *later)
{
    for (enum damage_kind kind = 0; kind < DAMAGE_KIND_COUNT; kind++) {
        if (later->kinds[kind].count == 0)
            continue;
        damage_note(whole, kind, later->kinds[kind].first_offset);
        whole->kinds[kind].count += later->kinds[kind].count - 1;
    }
    if (__builtin_add_overflow(whole->unread_ns, later->unread_ns, &whole->unread_ns))
        whole->unread_ns = INT64_MAX;
    whole->skipped_count += later->skipped_count;
}

bool damage_phase_has_no_length(char phase)
{
    /* Instants, counters, flows, steps of async spans, objects, memory dumps, marks, clocks and contexts. */
    return phase && strchr("iICstfnTpNODvVRcM()=", phase);
}

struct damage_words damage_describe(enum damage_kind kind)
{
    static const struct damage_words words[DAMAGE_KIND_COUNT] = {
        [DAMAGE_CUT] = {NULL, "the file is cut off", "the complete events before that count"},
        [DAMAGE_CORRUPT_COMPRESSION] = {NULL, "the compressed data is corrupt",
                                        "nothing after that is read, and what came before may be wrong"},
        [DAMAGE_DROPPED_EVENT] = {"event", "that cannot be parsed", "left out"},
        [DAMAGE_OUTSIDE_EVENTS] = {"place", "with bad JSON or extra text outside the events", "ignored"},
        [DAMAGE_BAD_BYTES] = {"event", "with invalid UTF-8 or a raw control byte in a string",
                              "kept, with U+FFFD for invalid bytes"},
        [DAMAGE_BAD_ESCAPE] = {"event", "with an invalid escape in a string",
                               "kept, with the string taken literally"},
        [DAMAGE_BARE_VALUE] = {"event", "with a bare inf, nan or N/A, or a missing value",
                               "kept, with null there"},
        [DAMAGE_QUOTE_IN_NAME] = {"event", "with an unescaped quote in the name",
                                  "kept, with the name taken literally"},
        [DAMAGE_BROKEN_ARGS] = {"event", "with broken args", "kept without args"},
        [DAMAGE_UNMATCHED] = {"begin or end event", "with no partner", "left out"},
        [DAMAGE_BAD_TIME] = {"event", "with a missing, negative or impossible ts or dur", "left out"},
        [DAMAGE_UNREAD_CLOCK] = {"device event", "with ts and dur 0, so the clock was not read",
                                 "counted as calls of unknown length"},
        [DAMAGE_CLOCK_SKEW] = {"device event", "starting before the launch call",
                               "the host's and the device's clocks disagree"},
        [DAMAGE_SUSPECT_DURATION] = {"device event", "covering 8 or more others of the same stream",
                                     "such a duration is suspect, but counts as recorded"},
        [DAMAGE_BROKEN_PART] = {"place", "where a plane or a line breaks off", "the rest of it is left out"},
        [DAMAGE_UNCLOSED_RANGE] = {"unclosed NVTX range", "with no true end", "ended with the last event"},
        [DAMAGE_NO_SPANS] = {NULL, "the trace has no spans", "was the profiler active?"},
        [DAMAGE_UNRECORDED] = {"span", "that a full buffer dropped", "counts and times cover the rest"},
        [DAMAGE_UNREAD] = {"event", "of a kind that laptime does not read", "left out"},
        [DAMAGE_BAD_SAMPLE] = {"sample", "with a missing or negative weight", "left out"},
        [DAMAGE_BROKEN_PACKET] = {"packet", "that cannot be parsed", "left out"},
        [DAMAGE_LOST_PACKETS] = {"place", "where the profiler lost packets",
                                 "counts and times cover the rest; record with a larger buffer"},
        [DAMAGE_NO_DEVICE_WORK] = {NULL, "kernels are launched, but the profiler recorded none",
                                   "all times are the host's, and do not say what the device took"},
    };
    return words[kind];
}
