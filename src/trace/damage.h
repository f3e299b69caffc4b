/* What was wrong with a recording, counted by kind so that reading can go on. */
#pragma once

#include "trace/vocabulary.h"

/* damage_describe says what each means. Saved summaries store these numbers. */
enum damage_kind {
    DAMAGE_CUT,
    DAMAGE_CORRUPT_COMPRESSION,
    DAMAGE_DROPPED_EVENT,
    DAMAGE_OUTSIDE_EVENTS,
    DAMAGE_BAD_BYTES,
    DAMAGE_BAD_ESCAPE,
    DAMAGE_BARE_VALUE,
    DAMAGE_QUOTE_IN_NAME,
    DAMAGE_BROKEN_ARGS,
    DAMAGE_UNMATCHED,
    DAMAGE_BAD_TIME,
    DAMAGE_UNREAD_CLOCK,
    DAMAGE_CLOCK_SKEW,
    DAMAGE_SUSPECT_DURATION,
    DAMAGE_BROKEN_PART,
    DAMAGE_UNCLOSED_RANGE,
    DAMAGE_NO_SPANS,
    DAMAGE_UNRECORDED,
    DAMAGE_UNREAD,
    DAMAGE_BAD_SAMPLE,
    DAMAGE_BROKEN_PACKET,
    DAMAGE_LOST_PACKETS,
    DAMAGE_NO_DEVICE_WORK,
    DAMAGE_KIND_COUNT,
};

/* A part of each trace. Its reader fills it through damage_note. Zeroed, it says that nothing was wrong. */
struct damage {
    struct damage_tally {
        int64_t count;
        int64_t first_offset; /* in bytes after inflating, or NO_VALUE */
    } kinds[DAMAGE_KIND_COUNT];
    int64_t unread_ns;     /* the length of the events of DAMAGE_UNREAD, as far as they give one */
    int64_t skipped_count; /* events that are sound but make no span, such as instants, counters and flows */
};

/* Counts one more of this kind, at a byte of the file or at NO_VALUE. */
void damage_note(struct damage *damage, enum damage_kind kind, int64_t offset);

/* Counts an event of a kind that laptime does not know. `dur_ns` is not above 0 if it gives no length. */
void damage_note_unread(struct damage *damage, int64_t dur_ns, int64_t offset);

/* Adds what a later part of the same file had. */
void damage_join(struct damage *whole, const struct damage *later);

/* Whether the Chrome trace format gives events of this phase no length, so that skipping them loses no time.
 */
bool damage_phase_has_no_length(char phase);

/* The parts of the warning for one kind of damage. The text is static. */
struct damage_words {
    const char *noun; /* what is counted; NULL if it is the whole file */
    const char *problem;
    const char *outcome; /* what laptime did about it */
};

struct damage_words damage_describe(enum damage_kind kind);
