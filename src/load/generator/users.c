#include "load/generator/users.h"

#include <math.h>

void users_start(struct users *users, size_t count, int64_t ramp_ns, int64_t now)
{
    *users = (struct users){count, now, ramp_ns, users->back_offs};
    users->back_offs.count = 0;
}

static size_t count_ramped(const struct users *users, int64_t now, int64_t *change_ns)
{
    *change_ns = INT64_MAX;
    if (now - users->start_ns >= users->ramp_ns)
        return users->count;
    double step_ns = (double)users->ramp_ns / (double)users->count;
    size_t open = (size_t)((double)(now - users->start_ns) / step_ns) + 1;
    *change_ns = MAX(users->start_ns + (int64_t)ceil((double)open * step_ns), now + 1);
    return MIN(open, users->count);
}

size_t users_count_open(struct users *users, int64_t now, int64_t usual_back_off_ns, int64_t *change_ns)
{
    size_t open = count_ramped(users, now, change_ns);
    size_t waiting = 0;
    array_for_each (back_off, &users->back_offs) {
        int64_t end_ns = back_off->since_ns + (back_off->length_ns ? back_off->length_ns : usual_back_off_ns);
        if (end_ns <= now) {
            users->backed_off_ns += now - back_off->since_ns;
            continue;
        }
        *change_ns = MIN(*change_ns, end_ns);
        users->back_offs.items[waiting++] = *back_off;
    }
    users->back_offs.count = waiting;
    return open - MIN(waiting, open);
}

double users_back_off_share(const struct users *users, int64_t end_ns)
{
    double backed_off_ns = (double)users->backed_off_ns;
    array_for_each (back_off, &users->back_offs)
        backed_off_ns += (double)MAX(end_ns - back_off->since_ns, 0);
    return backed_off_ns / fmax((double)users->count * (double)(end_ns - users->start_ns), 1);
}
