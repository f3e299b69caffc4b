#include "compare/traces/trace_runs.h"

#include "trace/kinds/waiting.h"

#define NO_COMPONENT UINT32_MAX
#define NO_PLACE UINT32_MAX
enum { BOTH_SIDES = 1U << SIDE_REF | 1U << SIDE_CMP };

/* A side's components, by its operations and by the parts of its steps. */
struct mapping {
    uint32_t *of_ops;
    uint32_t *of_parts;
};

static uint32_t add_component(struct components *components, struct trace_component component)
{
    buffer *key = &components->key;
    key->count = 0;
    buffer_append(key, &(char){(char)('a' + (int)component.layer)}, 1);
    buffer_append_text(key, component.name);
    uint32_t index = pool_intern(&components->keys, key->items, key->count);
    if (index == components->list.count)
        array_push(&components->list, component);
    struct trace_component *known = &components->list.items[index];
    known->name = pool_text(&components->keys, index) + 1;
    /* The least of its kinds, so that the order of the sides does not show. */
    if (strcmp(component.kind, known->kind) < 0)
        known->kind = component.kind;
    known->is_interpreted |= component.is_interpreted;
    known->is_wait |= component.is_wait;
    known->sides |= component.sides;
    return index;
}

/* Addresses differ from run to run. */
static const char *without_address(struct arena *arena, const char *name)
{
    const char *address = strstr(name, " at 0x");
    if (!address)
        return name;
    const char *rest = address + strlen(" at 0x");
    return arena_printf(arena, "%.*s%s", (int)(address - name), name,
                        rest + strspn(rest, "0123456789abcdefABCDEF"));
}

/* A blocking copy is a wait if that is most of its time. */
static bool is_wait(const struct summary *summary, const struct summary_op *op)
{
    if (op->layer != LAYER_HOST)
        return false;
    if (kind_is_waiting(op->kind) || strcasestr(op->name, "wait") || strcasestr(op->name, "synchronize"))
        return true;
    int64_t wait_ns = 0;
    for (size_t i = 0; op->kind == KIND_COPY && i < summary->breakdowns.syncs.count; i++) {
        const struct sync_row *sync = &summary->breakdowns.syncs.items[i];
        amount_add(&wait_ns, text_is(sync->call, op->name) ? sync->wait_ns : 0);
    }
    return wait_ns > op->work.self_ns / 2;
}

static bool is_interpreted(const struct summary_op *op)
{
    return op->layer == LAYER_HOST &&
           (op->kind == KIND_ANNOTATION || op->kind == KIND_PYTHON || op->kind == KIND_OPTIMIZER);
}

static uint32_t map_op(const struct summary *summary, const struct summary_op *op, enum trace_basis basis,
                       enum side side, struct components *components)
{
    bool counts = op->layer == LAYER_HOST || (op->layer == LAYER_DEVICE && basis != BASIS_DEVICE_STEPS);
    if (!counts || op->kind == KIND_PROFILER)
        return NO_COMPONENT;
    return add_component(
        components, (struct trace_component){without_address(&components->arena, op->name),
                                             kind_name(op->kind), op->layer, is_wait(summary, op),
                                             op->kind == KIND_COMMUNICATION, 1U << side, is_interpreted(op)});
}

static uint32_t map_part(const struct step_part_row *part, enum trace_basis basis, enum side side,
                         struct components *components)
{
    if (basis != BASIS_DEVICE_STEPS)
        return NO_COMPONENT;
    bool is_gap = text_is(part->name, PART_IDLE) || text_is(part->name, PART_COMMUNICATION);
    return add_component(components,
                         (struct trace_component){part->name, kind_name(part->kind), LAYER_DEVICE, false,
                                                  is_gap, is_gap ? BOTH_SIDES : 1U << side});
}

static struct mapping map_side(const struct summary *summary, enum trace_basis basis, enum side side,
                               struct components *components)
{
    struct mapping mapping = {arena_new(&components->arena, uint32_t, summary->ops.count),
                              arena_new(&components->arena, uint32_t, summary->breakdowns.step_parts.count)};
    for (size_t i = 0; i < summary->ops.count; i++)
        mapping.of_ops[i] = map_op(summary, &summary->ops.items[i], basis, side, components);
    for (size_t i = 0; i < summary->breakdowns.step_parts.count; i++)
        mapping.of_parts[i] = map_part(&summary->breakdowns.step_parts.items[i], basis, side, components);
    return mapping;
}

/* XLA numbers its operations afresh with each compilation. On a device, an upgrade renames and fuses kernels
 * within a kind. */
static const char *family_of(struct arena *arena, const struct trace_component *component)
{
    const char *dot = strrchr(component->name, '.');
    if (dot && dot > component->name && text_is_digits(dot + 1))
        return arena_printf(arena, "%.*s.*", (int)(dot - component->name), component->name);
    if (component->layer == LAYER_DEVICE && component->sides != BOTH_SIDES && *component->name != '(')
        return arena_printf(arena, REPLACED_PREFIX "%s kernels)", component->kind);
    return NULL;
}

static void note_replaced(struct trace_component *family, const struct trace_component *member)
{
    struct replaced *replaced = &family->replaced[member->sides == 1U << SIDE_REF ? SIDE_REF : SIDE_CMP];
    if (replaced->count++ == 0 || strcmp(member->name, replaced->first) < 0)
        replaced->first = member->name;
}

/* By component, what it is merged into: its family, if that has lost a member and gained one. */
static uint32_t *find_renamings(struct components *components)
{
    size_t count = components->list.count;
    uint32_t *targets = arena_new(&components->arena, uint32_t, count);
    unsigned *lone_sides = arena_new(&components->arena, unsigned, count);
    struct pool families = {0};
    for (size_t i = 0; i < count; i++) {
        const struct trace_component *component = &components->list.items[i];
        const char *family = family_of(&components->arena, component);
        targets[i] = family ? pool_intern_text(&families, family) : NO_COMPONENT;
        if (family && component->sides != BOTH_SIDES)
            lone_sides[targets[i]] |= component->sides;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (targets[i] == NO_COMPONENT || lone_sides[targets[i]] != BOTH_SIDES) {
            targets[i] = i;
            continue;
        }
        struct trace_component member = components->list.items[i];
        struct trace_component family = member;
        family.name = pool_text(&families, targets[i]);
        targets[i] = add_component(components, family);
        if (text_starts_with(family.name, REPLACED_PREFIX))
            note_replaced(&components->list.items[targets[i]], &member);
    }
    pool_free(&families);
    return targets;
}

static struct cost *cost_of(struct trace_run *run, uint32_t component)
{
    array_extend(&run->costs, (size_t)component + 1);
    return &run->costs.items[component];
}

static size_t count_sampled(const struct recording *recording, const struct step_clock *clock)
{
    size_t count = 0;
    array_for_each (step, &recording->steps)
        count += step->is_sampled && step_clock_is_of_stage(clock, step, clock->main_stage);
    return count;
}

/* `weight` makes the run the mean of its recordings. */
static void add_samples(struct trace_run *run, const struct recording *recording,
                        const struct step_clock *clock, const sample_list *samples,
                        const uint32_t *component_of, double weight)
{
    uint32_t *places = memory_new(recording->steps.count, sizeof *places);
    uint32_t place = 0;
    double all_sampled = 0;
    for (size_t i = 0; i < recording->steps.count; i++) {
        const struct summary_step *step = &recording->steps.items[i];
        all_sampled += step->is_sampled;
        places[i] =
            step->is_sampled && step_clock_is_of_stage(clock, step, clock->main_stage) ? place++ : NO_PLACE;
    }
    array_for_each (sample, samples) {
        bool is_whole = sample->step == ALL_SAMPLED_STEPS;
        if (component_of[sample->op] == NO_COMPONENT ||
            (!is_whole && places[sample->step] >= run->sampled_count))
            continue;
        struct cost *cost = cost_of(run, component_of[sample->op]);
        double steps = is_whole ? fmax(all_sampled, 1) : (double)run->sampled_count;
        double ns = weight * (double)sample->self_ns;
        cost->ns += ns / steps;
        cost->calls += weight * (double)sample->count / steps;
        if (is_whole)
            cost->even_ns += ns / steps;
        else
            array_push(&cost->steps, (struct step_cost){places[sample->step], ns});
    }
    free(places);
}

/* The mean over the members, for as many steps as all have. */
static step_time_list mean_times(const struct recording *const *members, size_t count,
                                 const struct step_clock *clock, enum stage stage)
{
    step_time_list means = step_clock_times(clock, members[0], stage);
    array_for_each (ns, &means)
        *ns /= (double)count;
    for (size_t member = 1; member < count; member++) {
        step_time_list times = step_clock_times(clock, members[member], stage);
        means.count = MIN(means.count, times.count);
        for (size_t i = 0; i < means.count; i++)
            means.items[i] += times.items[i] / (double)count;
        array_free(&times);
    }
    return means;
}

static void add_totals(struct trace_run *run, const struct recording *recording, const uint32_t *component_of,
                       size_t member_count)
{
    array_for_each (total, &recording->totals) {
        if (component_of[total->op] == NO_COMPONENT)
            continue;
        struct cost *cost = cost_of(run, component_of[total->op]);
        cost->ns += (double)total->self_ns / (double)member_count;
        cost->calls += (double)total->count / (double)member_count;
    }
}

static void add_run(trace_runs *runs, const struct recording *const *members, size_t count,
                    const struct mapping *mapping, const struct step_clock *clock)
{
    struct trace_run run = {.sampled_count = SIZE_MAX};
    for (size_t i = 0; i < count; i++)
        run.sampled_count = MIN(run.sampled_count, count_sampled(members[i], clock));
    for (enum stage stage = 0; clock->basis != BASIS_CALLS && stage < STAGE_COUNT; stage++)
        run.steps_ns[stage] = mean_times(members, count, clock, stage);
    for (size_t i = 0; i < count; i++) {
        if (clock->basis == BASIS_CALLS) {
            add_totals(&run, members[i], mapping->of_ops, count);
        } else {
            add_samples(&run, members[i], clock, &members[i]->samples, mapping->of_ops, 1 / (double)count);
            add_samples(&run, members[i], clock, &members[i]->part_samples, mapping->of_parts,
                        1 / (double)count);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct memory_use *use = memory_uses_fullest(&members[i]->memory);
        bool is_of_work = use && (!memory_use_is_of_host(use) || members[i]->devices.count == 0);
        if (is_of_work && memory_use_is_fuller(use, run.memory))
            run.memory = use;
    }
    array_push(runs, run);
}

static int by_order(const void *left, const void *right)
{
    const struct recording *a = *(const struct recording *const *)left,
                           *b = *(const struct recording *const *)right;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a, b);
}

/* What tells the members of one job apart: the rank, or the host within a capture of XLA. NULL for a trace
 * that stands alone. */
static const char *member_of(struct arena *arena, const struct recording *recording)
{
    if (recording->rank != NO_VALUE)
        return arena_printf(arena, "rank %lld", (long long)recording->rank);
    bool is_capture = recording->producer == PRODUCER_XLA && strstr(recording->file, "plugins/profile/");
    return is_capture && *recording->facts[FACT_HOST] ? recording->facts[FACT_HOST] : NULL;
}

/* A member that comes again starts the next run. */
static void add_runs(const struct summary *summary, const struct mapping *mapping,
                     const struct step_clock *clock, struct arena *arena, trace_runs *runs)
{
    size_t count = 0;
    bool has_devices = summary_has_devices(summary);
    const struct recording **sorted = arena_new(arena, const struct recording *, summary->recordings.count);
    array_for_each (recording, &summary->recordings) {
        if (recording_is_described(recording, has_devices))
            sorted[count++] = recording;
    }
    sort_items((void *)sorted, count, sizeof *sorted, by_order);

    struct pool members = {0};
    size_t *appearances = arena_new(arena, size_t, count), *job_runs = arena_new(arena, size_t, count),
           job_count = 0;
    ARRAY(ARRAY(const struct recording *)) groups = {0};
    array_reserve(&groups, count + 1);
    for (size_t i = 0; i < count; i++) {
        const char *member = member_of(arena, sorted[i]);
        size_t job = member ? appearances[pool_intern_text(&members, member)]++ : job_count;
        if (member && job == job_count)
            job_runs[job_count++] = groups.count;
        size_t run = member ? job_runs[job] : groups.count;
        array_extend(&groups, run + 1);
        array_push(&groups.items[run], sorted[i]);
    }
    array_for_each (group, &groups) {
        add_run(runs, group->items, group->count, mapping, clock);
        array_free(group);
    }
    array_free(&groups);
    pool_free(&members);
}

void trace_runs_make(const struct summary *const summaries[SIDE_COUNT], const struct step_clock *clock,
                     struct components *components, trace_runs runs[SIDE_COUNT])
{
    struct mapping mappings[] = {map_side(summaries[SIDE_REF], clock->basis, SIDE_REF, components),
                                 map_side(summaries[SIDE_CMP], clock->basis, SIDE_CMP, components)};
    const uint32_t *targets = find_renamings(components);
    for (enum side side = SIDE_REF; side < SIDE_COUNT; side++) {
        const struct mapping *mapping = &mappings[side];
        for_each (component, mapping->of_ops, summaries[side]->ops.count)
            *component = *component == NO_COMPONENT ? NO_COMPONENT : targets[*component];
        for_each (component, mapping->of_parts, summaries[side]->breakdowns.step_parts.count)
            *component = *component == NO_COMPONENT ? NO_COMPONENT : targets[*component];
        add_runs(summaries[side], mapping, clock, &components->arena, &runs[side]);
    }
}

double *trace_run_samples(const struct trace_run *run, const struct cost *cost)
{
    if (run->sampled_count == 0 || (cost->steps.count == 0 && cost->even_ns == 0))
        return NULL;
    double *samples = memory_new(run->sampled_count, sizeof *samples);
    for (size_t i = 0; i < run->sampled_count; i++)
        samples[i] = cost->even_ns;
    array_for_each (step, &cost->steps)
        samples[step->place] += step->ns;
    return samples;
}

void trace_runs_free(trace_runs *runs)
{
    array_for_each (run, runs) {
        array_for_each (cost, &run->costs)
            array_free(&cost->steps);
        array_free(&run->costs);
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
            array_free(&run->steps_ns[stage]);
    }
    array_free(runs);
}

void components_free(struct components *components)
{
    array_free(&components->list);
    pool_free(&components->keys);
    array_free(&components->key);
    arena_free(&components->arena);
}
