#include "analysis/nesting.h"

enum { INSERTION_RUN = 16 };

typedef ARRAY(struct span) span_list;

static inline bool precedes(const struct span *a, const struct span *b)
{
    return a->start_ns < b->start_ns || (a->start_ns == b->start_ns && a->dur_ns > b->dur_ns);
}

static void insertion_sort(struct span *spans, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct span moved = spans[i];
        size_t place = i;
        for (; place > 0 && precedes(&moved, &spans[place - 1]); place--)
            spans[place] = spans[place - 1];
        if (place != i)
            spans[place] = moved;
    }
}

/* Only the part of the left half that overlaps the right is moved. */
static void merge(struct span *spans, size_t middle, size_t count, span_list *scratch)
{
    size_t out = middle;
    while (out > 0 && precedes(&spans[middle], &spans[out - 1]))
        out--;
    size_t left_count = middle - out;
    if (left_count == 0)
        return;
    array_reserve(scratch, left_count);
    memcpy(scratch->items, spans + out, left_count * sizeof *spans);
    for (size_t left = 0, right = middle; left < left_count; out++) {
        bool takes_right = right < count && precedes(&spans[right], &scratch->items[left]);
        spans[out] = takes_right ? spans[right++] : scratch->items[left++];
    }
}

static void merge_sort(struct span *spans, size_t count, span_list *scratch)
{
    if (count <= INSERTION_RUN) {
        insertion_sort(spans, count);
        return;
    }
    merge_sort(spans, count / 2, scratch);
    merge_sort(spans + count / 2, count - count / 2, scratch);
    merge(spans, count / 2, count, scratch);
}

void nesting_sort(struct span *spans, size_t count)
{
    span_list scratch = {0};
    merge_sort(spans, count, &scratch);
    array_free(&scratch);
}

void nesting_sweep(struct span *spans, size_t count, nesting_visitor *visit, void *context)
{
    ARRAY(struct span *) open = {0};
    int64_t now_ns = 0;
    for (size_t i = 0; i <= count; i++) {
        int64_t next_start_ns = i < count ? spans[i].start_ns : INT64_MAX;
        for (; open.count > 0; open.count--) {
            struct span *top = *array_last(&open);
            int64_t until_ns = MIN(span_end_ns(top), next_start_ns);
            if (until_ns > now_ns) {
                visit(context, top, now_ns, until_ns);
                now_ns = until_ns;
            }
            if (span_end_ns(top) > next_start_ns)
                break;
        }
        if (i < count)
            array_push(&open, &spans[i]);
        now_ns = next_start_ns;
    }
    array_free(&open);
}

static void add_self_time(void *context, struct span *owner, int64_t start_ns, int64_t end_ns)
{
    (void)context;
    owner->self_ns += end_ns - start_ns;
}

void nesting_sort_tracks(struct trace *trace)
{
    array_for_each (track, &trace->tracks)
        nesting_sort(track->spans.items, track->spans.count);
}

void nesting_set_self_times(struct trace *trace)
{
    array_for_each (track, &trace->tracks) {
        if (track->nests) {
            nesting_sweep(track->spans.items, track->spans.count, add_self_time, NULL);
        } else {
            array_for_each (span, &track->spans)
                span->self_ns = span->dur_ns;
        }
    }
}
