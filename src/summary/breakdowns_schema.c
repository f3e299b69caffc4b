/* Users keep these files, so a field or a breakdown is only ever added at the end. */
#include "summary/breakdowns.h"

#define SCHEMA(type) static const struct codec_schema type##_schema = CODEC_SCHEMA(struct type, type##_fields)

static const struct codec_field work_sums_fields[] = {
    CODEC_FIELD(struct work_sums, count, AMOUNT),
    CODEC_FIELD(struct work_sums, ns, AMOUNT),
    CODEC_FIELD(struct work_sums, covered_count, AMOUNT),
    CODEC_FIELD(struct work_sums, covered_ns, AMOUNT),
};
SCHEMA(work_sums);

static const struct codec_field flop_sums_fields[] = {
    CODEC_FIELD(struct flop_sums, flops, WIDE),
    CODEC_FIELD(struct flop_sums, timed_flops, WIDE),
    CODEC_FIELD(struct flop_sums, calls, AMOUNT),
    CODEC_FIELD(struct flop_sums, ns, AMOUNT),
};
SCHEMA(flop_sums);

static const struct codec_field operator_row_fields[] = {
    CODEC_FIELD(struct operator_row, name, TEXT),
    CODEC_FIELD(struct operator_row, own, STRUCT, .schema = &work_sums_schema),
    CODEC_FIELD(struct operator_row, total_ns, AMOUNT),
    CODEC_FIELD(struct operator_row, covered_calls, AMOUNT),
};
SCHEMA(operator_row);

static const struct codec_field kernel_row_fields[] = {
    CODEC_FIELD(struct kernel_row, operator_name, TEXT),
    CODEC_FIELD(struct kernel_row, name, TEXT),
    CODEC_FIELD(struct kernel_row, work, STRUCT, .schema = &work_sums_schema),
};
SCHEMA(kernel_row);

static const struct codec_field work_row_fields[] = {
    CODEC_FIELD(struct work_row, name, TEXT),
    CODEC_FIELD(struct work_row, kind, INDEX, .limit = KIND_COUNT),
    CODEC_FIELD(struct work_row, owner, INDEX, .limit = OWNER_COUNT),
    CODEC_FIELD(struct work_row, kernel, TEXT),
    CODEC_FIELD(struct work_row, is_unfused_attention, BOOL),
    CODEC_FIELD(struct work_row, work, STRUCT, .schema = &work_sums_schema),
};
SCHEMA(work_row);

static const struct codec_field launcher_row_fields[] = {
    CODEC_FIELD(struct launcher_row, call, TEXT),
    CODEC_FIELD(struct launcher_row, annotation, TEXT),
    CODEC_FIELD(struct launcher_row, work, STRUCT, .schema = &work_sums_schema),
};
SCHEMA(launcher_row);

static const struct codec_field launch_row_fields[] = {
    CODEC_FIELD(struct launch_row, call, TEXT),
    CODEC_FIELD(struct launch_row, work, STRUCT, .schema = &work_sums_schema),
    CODEC_FIELD(struct launch_row, delay_ns, AMOUNT),
    CODEC_FIELD(struct launch_row, max_delay_ns, MAXIMUM),
};
SCHEMA(launch_row);

static const struct codec_field flops_row_fields[] = {
    CODEC_FIELD(struct flops_row, layer, INDEX, .limit = LAYER_COUNT + 1),
    CODEC_FIELD(struct flops_row, name, TEXT),
    CODEC_FIELD(struct flops_row, kind, INDEX, .limit = KIND_COUNT),
    CODEC_FIELD(struct flops_row, sums, STRUCT, .schema = &flop_sums_schema),
};
SCHEMA(flops_row);

static const struct codec_field shape_row_fields[] = {
    CODEC_FIELD(struct shape_row, layer, INDEX, .limit = LAYER_COUNT + 1),
    CODEC_FIELD(struct shape_row, name, TEXT),
    CODEC_FIELD(struct shape_row, shapes, TEXT),
    CODEC_FIELD(struct shape_row, sums, STRUCT, .schema = &flop_sums_schema),
};
SCHEMA(shape_row);

static const struct codec_field origin_row_fields[] = {
    CODEC_FIELD(struct origin_row, layer, INDEX, .limit = LAYER_COUNT + 1),
    CODEC_FIELD(struct origin_row, name, TEXT),
    CODEC_FIELD(struct origin_row, location, TEXT),
    CODEC_FIELD(struct origin_row, work, STRUCT, .schema = &work_sums_schema),
};
SCHEMA(origin_row);

static const struct codec_field call_row_fields[] = {
    CODEC_FIELD(struct call_row, name, TEXT),
    CODEC_FIELD(struct call_row, calls, AMOUNT),
};
SCHEMA(call_row);

static const struct codec_field communication_row_fields[] = {
    CODEC_FIELD(struct communication_row, kind, INDEX, .limit = COLLECTIVE_COUNT),
    CODEC_FIELD(struct communication_row, work, STRUCT, .schema = &work_sums_schema),
    CODEC_FIELD(struct communication_row, exposed_ns, AMOUNT),
    CODEC_FIELD(struct communication_row, bytes, AMOUNT),
    CODEC_FIELD(struct communication_row, bus_bytes, WIDE),
    CODEC_FIELD(struct communication_row, bus_ns, AMOUNT),
};
SCHEMA(communication_row);

static const struct codec_field pageable_row_fields[] = {
    CODEC_FIELD(struct pageable_row, name, TEXT),
    CODEC_FIELD(struct pageable_row, work, STRUCT, .schema = &work_sums_schema),
    CODEC_FIELD(struct pageable_row, covered_bytes, AMOUNT),
};
SCHEMA(pageable_row);

static const struct codec_field stall_row_fields[] = {
    CODEC_FIELD(struct stall_row, layer, INDEX, .limit = LAYER_COUNT + 1),
    CODEC_FIELD(struct stall_row, cause, INDEX, .limit = STALL_COUNT),
    CODEC_FIELD(struct stall_row, subject, TEXT),
    CODEC_FIELD(struct stall_row, caller, TEXT),
    CODEC_FIELD(struct stall_row, count, AMOUNT),
    CODEC_FIELD(struct stall_row, ns, AMOUNT),
};
SCHEMA(stall_row);

static const struct codec_field sync_row_fields[] = {
    CODEC_FIELD(struct sync_row, operator_name, TEXT), CODEC_FIELD(struct sync_row, source, TEXT),
    CODEC_FIELD(struct sync_row, call, TEXT),          CODEC_FIELD(struct sync_row, count, AMOUNT),
    CODEC_FIELD(struct sync_row, wait_ns, AMOUNT),     CODEC_FIELD(struct sync_row, idle_ns, AMOUNT),
};
SCHEMA(sync_row);

static const struct codec_field tree_row_fields[] = {
    CODEC_FIELD(struct tree_row, layer, INDEX, .limit = LAYER_COUNT + 1),
    CODEC_FIELD(struct tree_row, parent, INDEX),
    CODEC_FIELD(struct tree_row, name, TEXT),
    CODEC_FIELD(struct tree_row, calls, AMOUNT),
    CODEC_FIELD(struct tree_row, self_ns, AMOUNT),
    CODEC_FIELD(struct tree_row, total_ns, AMOUNT),
};
SCHEMA(tree_row);

static const struct codec_field step_part_row_fields[] = {
    CODEC_FIELD(struct step_part_row, name, TEXT),
    CODEC_FIELD(struct step_part_row, kind, INDEX, .limit = KIND_COUNT),
};
SCHEMA(step_part_row);

static const struct codec_field collective_row_fields[] = {
    CODEC_FIELD(struct collective_row, group, TEXT),
    CODEC_FIELD(struct collective_row, kind, INDEX, .limit = COLLECTIVE_COUNT),
    CODEC_FIELD(struct collective_row, bytes, INTEGER),
    CODEC_FIELD(struct collective_row, calls, AMOUNT),
    CODEC_FIELD(struct collective_row, ns, AMOUNT),
};
SCHEMA(collective_row);

static bool is_sound_roofline_row(const void *value)
{
    const struct roofline_row *row = value;
    return row->flops >= 0 && row->bytes >= 0 && row->work.count > 0 && row->work.ns > 0;
}

static const struct codec_field roofline_row_fields[] = {
    CODEC_FIELD(struct roofline_row, layer, INDEX, .limit = LAYER_COUNT),
    CODEC_FIELD(struct roofline_row, device, TEXT),
    CODEC_FIELD(struct roofline_row, name, TEXT),
    CODEC_FIELD(struct roofline_row, shapes, TEXT),
    CODEC_FIELD(struct roofline_row, label, TEXT),
    CODEC_FIELD(struct roofline_row, source, INDEX, .limit = COST_SOURCE_COUNT),
    CODEC_FIELD(struct roofline_row, dtype, INDEX, .limit = DTYPE_COUNT),
    CODEC_FIELD(struct roofline_row, flops, INTEGER),
    CODEC_FIELD(struct roofline_row, bytes, INTEGER),
    CODEC_FIELD(struct roofline_row, unaligned, INTEGER),
    CODEC_FIELD(struct roofline_row, work, STRUCT, .schema = &work_sums_schema),
};
static const struct codec_schema roofline_row_schema =
    CODEC_SCHEMA(struct roofline_row, roofline_row_fields, .is_sound = is_sound_roofline_row);

static const struct codec_field outside_row_fields[] = {
    CODEC_FIELD(struct outside_row, category, TEXT),  CODEC_FIELD(struct outside_row, name, TEXT),
    CODEC_FIELD(struct outside_row, count, AMOUNT),   CODEC_FIELD(struct outside_row, self_ns, AMOUNT),
    CODEC_FIELD(struct outside_row, is_python, BOOL), CODEC_FIELD(struct outside_row, total_ns, AMOUNT),
};
SCHEMA(outside_row);

static const struct codec_field source_row_fields[] = {
    CODEC_FIELD(struct source_row, layer, INDEX, .limit = LAYER_COUNT),
    CODEC_FIELD(struct source_row, name, TEXT),
    CODEC_FIELD(struct source_row, source, TEXT),
    CODEC_FIELD(struct source_row, location, TEXT),
    CODEC_FIELD(struct source_row, covered_ns, AMOUNT),
};
SCHEMA(source_row);

static const struct codec_field breakdowns_fields[] = {
    CODEC_FIELD(struct breakdowns, operators, LIST, .schema = &operator_row_schema),
    CODEC_FIELD(struct breakdowns, kernels, LIST, .schema = &kernel_row_schema),
    CODEC_FIELD(struct breakdowns, work, LIST, .schema = &work_row_schema),
    CODEC_FIELD(struct breakdowns, launchers, LIST, .schema = &launcher_row_schema),
    CODEC_FIELD(struct breakdowns, launches, LIST, .schema = &launch_row_schema),
    CODEC_FIELD(struct breakdowns, flops, LIST, .schema = &flops_row_schema),
    CODEC_FIELD(struct breakdowns, shapes, LIST, .schema = &shape_row_schema),
    CODEC_FIELD(struct breakdowns, modules, LIST, .schema = &origin_row_schema),
    CODEC_FIELD(struct breakdowns, phases, LIST, .schema = &origin_row_schema),
    CODEC_FIELD(struct breakdowns, unfused, LIST, .schema = &origin_row_schema),
    CODEC_FIELD(struct breakdowns, attention, LIST, .schema = &origin_row_schema),
    CODEC_FIELD(struct breakdowns, calls, LIST, .schema = &call_row_schema),
    CODEC_FIELD(struct breakdowns, communication, LIST, .schema = &communication_row_schema),
    CODEC_FIELD(struct breakdowns, pageable, LIST, .schema = &pageable_row_schema),
    CODEC_FIELD(struct breakdowns, stalls, LIST, .schema = &stall_row_schema),
    CODEC_FIELD(struct breakdowns, syncs, LIST, .schema = &sync_row_schema),
    CODEC_FIELD(struct breakdowns, tree, LIST, .schema = &tree_row_schema),
    CODEC_FIELD(struct breakdowns, step_parts, LIST, .schema = &step_part_row_schema),
    CODEC_FIELD(struct breakdowns, collectives, LIST, .schema = &collective_row_schema),
    CODEC_FIELD(struct breakdowns, roofline, LIST, .schema = &roofline_row_schema),
    CODEC_FIELD(struct breakdowns, outside, LIST, .schema = &outside_row_schema),
    CODEC_FIELD(struct breakdowns, sources, LIST, .schema = &source_row_schema),
};
const struct codec_schema breakdowns_schema = CODEC_SCHEMA(struct breakdowns, breakdowns_fields);

_Static_assert(COUNT_OF(breakdowns_fields) == BREAKDOWN_COUNT, "each breakdown has a pool of keys");
