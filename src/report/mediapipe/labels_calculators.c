/* Labels for MediaPipe's calculators, whose names are the subgraphs that they are in, joined by "__". */
#include "report/labels.h"

#include "base/pool.h"

/* The part before `end`, which is the name's end or a separator. */
static struct slice part_before(const char *name, const char *end)
{
    const char *start = end;
    while (start > name && !(start - name >= 2 && start[-1] == '_' && start[-2] == '_'))
        start--;
    return slice_between(start, end);
}

enum { MOST_SUBGRAPHS = 8 };

/* How many calculators could have one label. */
struct label_use {
    size_t count;
    size_t last_name; /* the highest index that was counted, so that no name counts twice */
};

/* Offers each label that the name could have, shortest first, and returns the first that no other name
 * offered. */
static const char *offer_labels(struct pool *labels, struct label_use *uses, const char *name, size_t index)
{
    struct slice last = part_before(name, name + strlen(name));
    struct slice part = last;
    const char *unique = NULL;
    buffer label = {0};
    for (size_t depth = 0; depth < MOST_SUBGRAPHS; depth++) {
        label.count = 0;
        if (depth > 0)
            buffer_printf(&label, "%.*s/", (int)part.size, part.bytes);
        buffer_printf(&label, "%.*s", (int)last.size, last.bytes);
        uint32_t id = pool_intern(labels, label.items, label.count);
        if (uses[id].count == 0 || uses[id].last_name < index)
            uses[id].count++;
        uses[id].last_name = MAX(uses[id].last_name, index);
        if (!unique && uses[id].count == 1 && last.size)
            unique = pool_text(labels, id);
        if (part.bytes == name)
            break;
        part = part_before(name, part.bytes - strlen("__"));
    }
    array_free(&label);
    return unique;
}

void labels_shorten_calculators(struct arena *arena, struct name *names, size_t count)
{
    struct pool labels = {0};
    struct label_use *uses = memory_new(count * MOST_SUBGRAPHS, sizeof *uses);
    /* The first pass only counts the offers, and the second chooses. */
    for (size_t i = 0; i < count; i++)
        offer_labels(&labels, uses, names[i].whole, i);
    for (size_t i = 0; i < count; i++) {
        const char *label = offer_labels(&labels, uses, names[i].whole, i);
        names[i].label = label ? arena_strdup(arena, label) : NULL;
    }
    free(uses);
    pool_free(&labels);
}
