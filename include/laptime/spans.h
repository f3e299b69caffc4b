/* Spans: stretches of time with a name, kept in a bounded buffer for each thread and written as a Chrome
 * trace.
 *
 * They are off until lap_spans_start, or until the program is run with LAPTIME_SPANS=FILE, which writes FILE
 * at exit. LAPTIME_SPANS_LAST=N then keeps each thread's last N. Defining LAPTIME_NO_SPANS compiles them out.
 * Names and keys are not copied: give literals, or what lap_span_intern returns. */
#ifndef LAPTIME_SPANS_H
#define LAPTIME_SPANS_H

#include <laptime/laptime.h>

#include <stddef.h>
#include <stdint.h>

/* The most numbers that one span carries. */
#define LAP_SPAN_NUMBERS 3
#define LAP_DEFAULT_SPANS 65536

/* A span in progress. The caller owns it, and may copy it to another thread. Its fields are the library's. */
typedef struct lap_span {
    const char *name_;
    int64_t start_ns_;
    uint32_t thread_;
    uint32_t parts_;
    uint64_t request_;
    const char *keys_[LAP_SPAN_NUMBERS];
    int64_t numbers_[LAP_SPAN_NUMBERS];
} lap_span;

/* Zeroed, each thread keeps its first LAP_DEFAULT_SPANS spans. */
typedef struct lap_spans_options {
    size_t per_thread; /* the spans that each thread keeps; 0 for LAP_DEFAULT_SPANS */
    int keeps_last;    /* a full buffer drops its oldest span rather than the new one */
} lap_spans_options;

/* Drops what was recorded, and starts recording. `options` may be NULL. */
LAP_API lap_status lap_spans_start(const lap_spans_options *options);

/* Stops recording. What was recorded stays. */
LAP_API void lap_spans_stop(void);

/* The spans that this recording has lost to full buffers or to lack of memory. */
LAP_API uint64_t lap_spans_dropped(void);

/* The spans that have ended, while threads go on recording. The caller frees the text with free(); `size` may
 * be NULL. */
LAP_API lap_status lap_spans_render(char **text, size_t *size);

/* The same into a file, whole or not at all. */
LAP_API lap_status lap_spans_write(const char *path);

/* A copy that lasts as long as the process, one for equal texts; NULL if memory ran out. It takes a lock. */
LAP_API const char *lap_span_intern(const char *text);

/* Names that end in an underscore are for the inline functions below, and not for users. */
LAP_API_DATA int lap_spans_are_on_;
LAP_API void lap_span_begin_(lap_span *span, const char *name);
LAP_API void lap_span_end_(lap_span *span);

#ifdef LAPTIME_NO_SPANS
#define LAP_SPANS_COMPILED_ 0
#else
#define LAP_SPANS_COMPILED_ 1
#endif

/* While recording is off, this costs one load and one branch. */
static inline void lap_span_begin(lap_span *span, const char *name)
{
    span->name_ = NULL;
#if LAP_SPANS_COMPILED_
    if (__builtin_expect(__atomic_load_n(&lap_spans_are_on_, __ATOMIC_RELAXED), 0))
        lap_span_begin_(span, name);
#else
    (void)name;
#endif
}

/* On any thread. A second end does nothing. */
static inline void lap_span_end(lap_span *span)
{
#if LAP_SPANS_COMPILED_
    if (__builtin_expect(span->name_ != NULL, 0))
        lap_span_end_(span);
#else
    (void)span;
#endif
}

/* The bits of `parts_`: how many numbers the span has, and whether it has a request. */
enum { LAP_SPAN_COUNT_MASK_ = 3, LAP_SPAN_HAS_REQUEST_ = 4 };

/* Records which request the span worked for. */
static inline void lap_span_set_request(lap_span *span, uint64_t id)
{
    if (LAP_SPANS_COMPILED_ && span->name_) {
        span->request_ = id;
        span->parts_ |= LAP_SPAN_HAS_REQUEST_;
    }
}

/* Numbers past LAP_SPAN_NUMBERS are ignored. The key "step_num" makes the span a step. */
static inline void lap_span_add_number(lap_span *span, const char *key, int64_t number)
{
    if (LAP_SPANS_COMPILED_ && span->name_ && key &&
        (span->parts_ & LAP_SPAN_COUNT_MASK_) < LAP_SPAN_NUMBERS) {
        span->keys_[span->parts_ & LAP_SPAN_COUNT_MASK_] = key;
        span->numbers_[span->parts_++ & LAP_SPAN_COUNT_MASK_] = number;
    }
}

/* A span from here to the end of the block. The second form declares it as `variable`, to add to. */
#define LAP_SPAN(name) LAP_SPAN_AS(LAP_JOIN_(lap_span_at_, __COUNTER__), name)
#define LAP_SPAN_AS(variable, name)                           \
    lap_span variable __attribute__((cleanup(lap_span_end))); \
    lap_span_begin(&(variable), name)

#define LAP_JOIN_(a, b) LAP_PASTE_(a, b)
#define LAP_PASTE_(a, b) a##b

#endif
