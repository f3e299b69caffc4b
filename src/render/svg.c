/* Charts. Places across are percentages and places down are pixels, so a chart fits any window and its text
 * keeps its size. */
#include "base/text.h"
#include "base/units.h"
#include "render/cell.h"
#include "render/html.h"

#include <math.h>

enum {
    COLOURS = 6,
    ROW_HEIGHT = 38,
    PLOT_HEIGHT = 190,
    PLOT_TOP = 16,
    FRAME_HEIGHT = 19,
    MOST_BARS = 12,
    MOST_COLUMNS = 400,
    MOST_FRAMES = 2500,
    MOST_DEPTH = 64,
    LABEL_BYTES = 110
};

struct canvas {
    struct arena *arena;
    const struct chart *chart;
    FILE *out;
    const void *const *rows;
    size_t row_count;
    const struct column *label, *values[MOST_CHART_VALUES];
    size_t value_count;
};

/* From `low` to `high`, with a tick each `step`. */
struct axis {
    double low, high, step;
};

static double number_of(const struct column *column, const void *row)
{
    struct value value = column_value(column, row);
    return value.type == VALUE_REAL ? value.real : value.type == VALUE_INTEGER ? (double)value.integer : NAN;
}

static double stack_of(const struct canvas *canvas, size_t row)
{
    double sum = 0;
    for (size_t i = 0; i < canvas->value_count; i++)
        sum += fmax(number_of(canvas->values[i], canvas->rows[row]), 0);
    return sum;
}

static const char *cell_of(const struct canvas *canvas, const struct column *column, size_t row)
{
    return cell_for_people(canvas->arena, column, canvas->rows[row]);
}

static struct axis axis_over(double low, double high)
{
    double rough = (high > low ? high - low : 1) / 4, power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    return (struct axis){floor(low / step) * step, fmax(ceil(high / step), floor(low / step) + 1) * step,
                         step};
}

static double share_along(struct axis axis, double value)
{
    return fmin(fmax((value - axis.low) / (axis.high - axis.low), 0), 1);
}

static int tick_count(struct axis axis)
{
    return (int)fmin(round((axis.high - axis.low) / axis.step), 20) + 1;
}

static const char *amount(const struct canvas *canvas, const struct column *column, double value)
{
    bool is_time =
        (column->unit == UNIT_NS || column->unit == UNIT_NS_CHANGE) && value != 0 && fabs(value) < 9e18;
    return is_time ? arena_strdup(canvas->arena, format_duration(llround(value)).text)
           : fabs(value) >= 1e4 && fabs(value) < 1e15
               ? arena_strdup(canvas->arena, lap_number_rounded(value).text)
               : arena_printf(canvas->arena, "%.4g", value);
}

static void write_text(const struct canvas *canvas, double x, double y, const char *anchor, const char *class,
                       const char *text)
{
    fprintf(canvas->out, "<text x=\"%.2f%%\" y=\"%.1f\" text-anchor=\"%s\" class=\"%s\">", x, y, anchor,
            class);
    html_write_text(canvas->out, text, LABEL_BYTES);
    fputs("</text>\n", canvas->out);
}

static void write_line(const struct canvas *canvas, double x1, double y1, double x2, double y2,
                       const char *class, size_t colour)
{
    fprintf(canvas->out, "<line x1=\"%.2f%%\" y1=\"%.1f\" x2=\"%.2f%%\" y2=\"%.1f\" class=\"%s c%zu\"/>", x1,
            y1, x2, y2, class, colour % COLOURS);
}

/* Ends an element with what it says when pointed at. */
static void write_tip(const struct canvas *canvas, const char *element, size_t row,
                      const struct column *value)
{
    fputs("<title>", canvas->out);
    html_write_text(canvas->out, cell_of(canvas, canvas->label, row), HTML_NAME_BYTES);
    fputs(": ", canvas->out);
    html_write_text(canvas->out,
                    arena_printf(canvas->arena, "%s %s", value->heading, cell_of(canvas, value, row)),
                    HTML_NAME_BYTES);
    fprintf(canvas->out, "</title></%s>\n", element);
}

static void write_key(const struct canvas *canvas, const char *shape, size_t colour, const char *text)
{
    fprintf(canvas->out, "<span><svg width=\"26\" height=\"10\" class=\"c%zu\"><%s c%zu\"/></svg>",
            colour % COLOURS, shape, colour % COLOURS);
    html_write_text(canvas->out, text, LABEL_BYTES);
    fputs("</span>", canvas->out);
}

#define KEY_BLOCK "rect width=\"26\" height=\"10\" class=\""
#define KEY_LINE "line x2=\"26\" y1=\"5\" y2=\"5\" class=\"line"
#define KEY_DOT "circle cx=\"18\" cy=\"5\" r=\"3.5\" class=\""

/* Ends the legend. */
static void open_svg(const struct canvas *canvas, size_t height)
{
    fprintf(canvas->out, "</div><svg height=\"%zu\" role=\"img\">\n", height);
}

static void write_keys(const struct canvas *canvas, const char *shape)
{
    for (size_t i = 0; canvas->value_count > 1 && i < canvas->value_count; i++) {
        bool is_used = false;
        for (size_t row = 0; row < canvas->row_count; row++)
            is_used |= number_of(canvas->values[i], canvas->rows[row]) > 0;
        if (is_used)
            write_key(canvas, shape, i, canvas->values[i]->heading);
    }
}

static void write_row_words(const struct canvas *canvas, size_t row, const char *left, const char *right)
{
    write_text(canvas, 0, (double)row * ROW_HEIGHT + 13, "start", "halo", left);
    write_text(canvas, 100, (double)row * ROW_HEIGHT + 13, "end", "halo", right);
}

static void draw_bars(struct canvas *canvas)
{
    size_t count =
        MIN(canvas->row_count, (size_t)(canvas->value_count > 1 ? 4 * MOST_BARS : MOST_BARS / 2 + 2));
    double longest = 1;
    for (size_t row = 0; row < count; row++)
        longest = fmax(longest, stack_of(canvas, row));
    write_keys(canvas, KEY_BLOCK);
    if (count < canvas->row_count)
        fprintf(canvas->out, "The first %zu of %zu", count, canvas->row_count);
    open_svg(canvas, count * ROW_HEIGHT);
    for (size_t row = 0; row < count; row++) {
        write_row_words(canvas, row, cell_of(canvas, canvas->label, row),
                        amount(canvas, canvas->values[0], stack_of(canvas, row)));
        double x = 0;
        for (size_t i = 0; i < canvas->value_count; i++) {
            double width = 100 * fmax(number_of(canvas->values[i], canvas->rows[row]), 0) / longest;
            fprintf(canvas->out,
                    "<rect x=\"%.2f%%\" y=\"%zu\" width=\"%.2f%%\" height=\"16\" class=\"part c%zu\">", x,
                    row * ROW_HEIGHT + 17, width, i);
            write_tip(canvas, "rect", row, canvas->values[i]);
            x += width;
        }
    }
}

static double height_of(struct axis axis, double value)
{
    return PLOT_TOP + PLOT_HEIGHT * (1 - share_along(axis, value));
}

static void open_plot(const struct canvas *canvas, struct axis axis, const char *x_title)
{
    open_svg(canvas, PLOT_TOP + PLOT_HEIGHT + 36);
    for (int i = 0; i < tick_count(axis); i++) {
        double value = axis.low + i * axis.step, y = height_of(axis, value);
        write_line(canvas, 0, y, 100, y, "grid", 0);
        write_text(canvas, 0, y - 3, "start", "tick", amount(canvas, canvas->values[0], value));
    }
    write_text(canvas, 55, PLOT_TOP + PLOT_HEIGHT + 32, "middle", "tick",
               cell_printable(canvas->arena, x_title));
}

/* Where there are too many, each column is the tallest of its neighbours, so no outlier is lost. */
static void draw_columns(struct canvas *canvas)
{
    size_t stride = (canvas->row_count + MOST_COLUMNS - 1) / MOST_COLUMNS,
           count = (canvas->row_count + stride - 1) / stride;
    double tallest = 0, width = 88.0 / (double)count;
    for (size_t row = 0; row < canvas->row_count; row++)
        tallest = fmax(tallest, stack_of(canvas, row));
    struct axis axis = axis_over(0, tallest);
    write_keys(canvas, KEY_BLOCK);
    if (stride > 1)
        fprintf(canvas->out, "<span>A column has the most %s among %zu</span>", canvas->values[0]->heading,
                stride);
    open_plot(canvas, axis, canvas->label->heading);
    for (size_t place = 0; place < count; place++) {
        size_t row = place * stride;
        for (size_t other = row; other < MIN((place + 1) * stride, canvas->row_count); other++)
            row = number_of(canvas->values[0], canvas->rows[other]) >
                          fmax(number_of(canvas->values[0], canvas->rows[row]), 0)
                      ? other
                      : row;
        double x = 11 + (double)place * width, below = 0;
        for (size_t i = 0; i < canvas->value_count; i++) {
            double top = below + fmax(number_of(canvas->values[i], canvas->rows[row]), 0);
            fprintf(canvas->out,
                    "<rect x=\"%.3f%%\" y=\"%.1f\" width=\"%.3f%%\" height=\"%.1f\" class=\"c%zu\">",
                    x + width * 0.1, height_of(axis, top), width * 0.8,
                    height_of(axis, below) - height_of(axis, top), i);
            write_tip(canvas, "rect", row, canvas->values[i]);
            below = top;
        }
        if (place % ((count + 9) / 10) == 0)
            write_text(canvas, x + width / 2, PLOT_TOP + PLOT_HEIGHT + 15, "middle", "tick",
                       cell_of(canvas, canvas->label, row));
    }
}

static double x_of(const struct canvas *canvas, const struct column *x, size_t row)
{
    double value = number_of(x, canvas->rows[row]);
    return canvas->chart->is_x_logarithmic ? log10(value) : value;
}

static bool starts_group(const struct canvas *canvas, size_t row)
{
    const struct column *group =
        canvas->chart->group ? table_column(canvas->chart->table, canvas->chart->group) : NULL;
    return group && (row == 0 || !text_is(cell_of(canvas, group, row), cell_of(canvas, group, row - 1)));
}

static void draw_series(const struct canvas *canvas, const struct column *x, struct axis across,
                        struct axis up, size_t index)
{
    const struct column *mark =
        canvas->chart->mark && index == 0 ? table_column(canvas->chart->table, canvas->chart->mark) : NULL;
    double last_x = NAN, last_y = NAN;
    for (size_t row = 0, colour = index; row < canvas->row_count; row++) {
        double value = number_of(canvas->values[index], canvas->rows[row]),
               place = 11 + 85 * share_along(across, x_of(canvas, x, row)), y = height_of(up, value);
        colour += row > 0 && starts_group(canvas, row);
        last_x = starts_group(canvas, row) ? NAN : last_x;
        if (isnan(value))
            continue;
        if (!isnan(last_x))
            write_line(canvas, last_x, last_y, place, y, "line", colour);
        fprintf(canvas->out, "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"3.5\" class=\"c%zu\">", place, y,
                colour % COLOURS);
        write_tip(canvas, "circle", row, canvas->values[index]);
        if (mark && *(const bool *)column_field(mark, canvas->rows[row])) {
            fprintf(canvas->out, "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"9\" class=\"ring\"/>", place, y);
            write_text(canvas, place - 1.5, y - 12, "end", "halo",
                       arena_printf(canvas->arena, "%s: %s %s", mark->heading, canvas->label->heading,
                                    cell_of(canvas, canvas->label, row)));
        }
        last_x = place;
        last_y = y;
    }
}

static void draw_lines(struct canvas *canvas)
{
    const struct column *x = table_column(canvas->chart->table, canvas->chart->x);
    bool is_logarithmic = canvas->chart->is_x_logarithmic;
    double least = is_logarithmic ? INFINITY : 0, most = -INFINITY, highest = 0;
    for (size_t row = 0, colour = 0; row < canvas->row_count; row++) {
        least = fmin(least, x_of(canvas, x, row));
        most = fmax(most, x_of(canvas, x, row));
        for (size_t i = 0; i < canvas->value_count; i++)
            highest = fmax(highest, number_of(canvas->values[i], canvas->rows[row]));
        if (starts_group(canvas, row))
            write_key(canvas, KEY_LINE, colour++, cell_of(canvas, canvas->label, row));
    }
    struct axis across = is_logarithmic ? (struct axis){floor(least), ceil(most), 1} : axis_over(least, most),
                up = axis_over(0, highest);
    across.high = canvas->chart->group ? most : across.high;
    across.step = canvas->chart->group ? (across.high - across.low) / 4 : across.step;
    write_keys(canvas, KEY_LINE);
    open_plot(canvas, up, x->heading);
    for (int i = 0; i < tick_count(across); i++) {
        double value = across.low + i * across.step;
        write_text(canvas, 11 + 85 * share_along(across, value), PLOT_TOP + PLOT_HEIGHT + 15,
                   i + 1 < tick_count(across) ? "middle" : "end", "tick",
                   amount(canvas, x, is_logarithmic ? pow(10, value) : value));
    }
    for (size_t i = 0; i < canvas->value_count; i++)
        draw_series(canvas, x, across, up, i);
}

/* Ratios lie on a logarithmic axis, so that half and double are equally far. */
static double place_of_change(double reach, double change)
{
    return 50 + 48 * fmin(fmax(log1p(fmax(change, -0.999999)) / reach, -1), 1);
}

static void draw_intervals(struct canvas *canvas)
{
    const struct chart *chart = canvas->chart;
    double reach = log(1.1), bottom = (double)canvas->row_count * ROW_HEIGHT;
    /* One very wide interval is not to squeeze all others. */
    for (size_t row = 0; row < canvas->row_count; row++) {
        double sizes[3];
        for (size_t i = 0; i < COUNT_OF(sizes); i++)
            sizes[i] = fabs(log1p(number_of(canvas->values[i], canvas->rows[row])));
        reach =
            fmax(reach, fmin(fmax(sizes[0], fmin(fmax(sizes[1], sizes[2]), sizes[0] + log(2))), log(1000)));
    }
    write_key(canvas, KEY_LINE, 0, "the change, and its 95% interval");
    write_key(canvas, KEY_DOT "ring", 3, "means of ref's runs, above");
    write_key(canvas, KEY_DOT, 1, "of cmp's, below");
    open_svg(canvas, canvas->row_count * ROW_HEIGHT + 22);
    for (int i = -2; i <= 2; i++) {
        write_line(canvas, 50 + 24 * i, 16, 50 + 24 * i, bottom + 4, i ? "grid" : "zero", 0);
        write_text(canvas, 50 + 24 * i, bottom + 18,
                   i == -2  ? "start"
                   : i == 2 ? "end"
                            : "middle",
                   "tick", i ? format_change(expm1(reach * i / 2)).text : "0");
    }
    for (size_t row = 0; row < canvas->row_count; row++) {
        double y = (double)row * ROW_HEIGHT + 27, low = number_of(canvas->values[1], canvas->rows[row]),
               high = number_of(canvas->values[2], canvas->rows[row]);
        write_row_words(canvas, row, cell_of(canvas, canvas->label, row),
                        cell_of(canvas, canvas->values[0], row));
        if (!isnan(low) && !isnan(high))
            write_line(canvas, place_of_change(reach, low), y, place_of_change(reach, high), y, "line", 0);
        fprintf(canvas->out, "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"4.5\" class=\"c0\">",
                place_of_change(reach, number_of(canvas->values[0], canvas->rows[row])), y);
        write_tip(canvas, "circle", row, canvas->values[0]);
    }
    for (const struct chart_dot *dot = chart->dots; dot < chart->dots + chart->dot_count; dot++) {
        if (isfinite(dot->change))
            fprintf(canvas->out, "<circle cx=\"%.2f%%\" cy=\"%zu\" r=\"2.5\" class=\"%s\"/>",
                    place_of_change(reach, dot->change), dot->row * ROW_HEIGHT + (dot->is_ref ? 20 : 34),
                    dot->is_ref ? "ring c3" : "c1");
    }
}

static void draw_waterfall(struct canvas *canvas)
{
    size_t count = MIN(canvas->row_count, (size_t)MOST_BARS);
    double sums[MOST_BARS + 2] = {0}, least = 0, most = 0;
    for (size_t row = 0; row < canvas->row_count; row++) {
        size_t place = MIN(row, count) + 1;
        sums[place] =
            (row > count ? sums[place] : sums[place - 1]) + number_of(canvas->values[0], canvas->rows[row]);
    }
    size_t bars = count + (count < canvas->row_count);
    for (size_t i = 0; i <= bars; i++) {
        least = fmin(least, sums[i]);
        most = fmax(most, sums[i]);
    }
    struct axis axis = {least, fmax(most, least + 1)};
    write_key(canvas, KEY_BLOCK, 5, "more time");
    write_key(canvas, KEY_BLOCK, 0, "less");
    open_svg(canvas, (bars + 1) * ROW_HEIGHT);
    for (size_t row = 0; row <= bars; row++) {
        double from = row < bars ? sums[row] : 0, to = sums[MIN(row + 1, bars)],
               x = 100 * share_along(axis, fmin(from, to));
        const char *name = row < count  ? cell_of(canvas, canvas->label, row)
                           : row < bars ? "all others"
                                        : "together";
        write_row_words(canvas, row, name,
                        arena_printf(canvas->arena, "%s%s", to < from ? "-" : "+",
                                     amount(canvas, canvas->values[0], fabs(to - from))));
        fprintf(canvas->out, "<rect x=\"%.2f%%\" y=\"%zu\" width=\"%.2f%%\" height=\"16\" class=\"c%d\"/>",
                fmin(x, 99.8), row * ROW_HEIGHT + 17, fmax(100 * share_along(axis, fmax(from, to)) - x, 0.2),
                row == bars ? 3
                : to < from ? 0
                            : 5);
    }
}

static void write_frame(const struct canvas *canvas, double x, double width, size_t depth, size_t colour,
                        const char *name)
{
    fprintf(
        canvas->out,
        "<svg class=\"frame c%zu\" x=\"%.4f%%\" y=\"%zu\" width=\"%.4f%%\" height=\"%d\"><rect width=\"100%%\" height=\"100%%\" class=\"part\"/><text x=\"4\" y=\"14\">",
        colour, x, depth * FRAME_HEIGHT, width, FRAME_HEIGHT);
    html_write_text(canvas->out, name + strspn(name, " "), LABEL_BYTES);
    fputs("</text>", canvas->out);
}

static size_t depth_of(const struct canvas *canvas, size_t row)
{
    return (size_t)number_of(canvas->values[1], canvas->rows[row]) + 1;
}

static bool is_drawn(const struct canvas *canvas, size_t row, double least)
{
    return number_of(canvas->values[0], canvas->rows[row]) >= least && depth_of(canvas, row) < MOST_DEPTH;
}

static void draw_flame(struct canvas *canvas)
{
    double whole = 0, starts[MOST_DEPTH + 1] = {0};
    for (size_t row = 0; row < canvas->row_count; row++)
        whole += depth_of(canvas, row) == 1 ? number_of(canvas->values[0], canvas->rows[row]) : 0;
    double least = fmax(whole / 20000, 0.5);
    size_t deepest = 0;
    for (size_t count = SIZE_MAX; count > MOST_FRAMES;) {
        least *= 2;
        count = deepest = 0;
        for (size_t row = 0; row < canvas->row_count; row++) {
            count += is_drawn(canvas, row, least);
            deepest = is_drawn(canvas, row, least) ? MAX(deepest, depth_of(canvas, row)) : deepest;
        }
    }
    fputs("Click a frame to zoom in, and one above it to zoom out", canvas->out);
    open_svg(canvas, (deepest + 1) * FRAME_HEIGHT);
    write_frame(canvas, 0, 100, 0, 3, "all");
    fputs("</svg>\n", canvas->out);
    for (size_t row = 0; row < canvas->row_count; row++) {
        if (!is_drawn(canvas, row, least))
            continue;
        size_t depth = depth_of(canvas, row), colour = 0;
        const char *name = cell_of(canvas, canvas->label, row);
        for (const char *at = name + strspn(name, " "); *at; at++)
            colour += (unsigned char)*at;
        double width = 100 * number_of(canvas->values[0], canvas->rows[row]) / whole;
        write_frame(canvas, starts[depth], width, depth, colour % COLOURS, name);
        write_tip(canvas, "svg", row, canvas->values[0]);
        starts[depth + 1] = starts[depth];
        starts[depth] += width;
    }
}

void svg_write_chart(struct arena *arena, const struct chart *chart, FILE *out)
{
    static void (*const draw[])(struct canvas *) = {
        [CHART_BARS] = draw_bars,           [CHART_COLUMNS] = draw_columns,     [CHART_LINES] = draw_lines,
        [CHART_INTERVALS] = draw_intervals, [CHART_WATERFALL] = draw_waterfall, [CHART_FLAME] = draw_flame};
    const struct table *table = chart->table;
    struct canvas canvas = {
        arena, chart, out, table->rows, table->row_count, table_column(table, chart->label)};
    for (; canvas.value_count < MOST_CHART_VALUES && chart->values[canvas.value_count]; canvas.value_count++)
        canvas.values[canvas.value_count] = table_column(table, chart->values[canvas.value_count]);
    fputs("<figure><figcaption>", out);
    html_write_text(out, cell_printable(arena, chart->title), HTML_NAME_BYTES);
    fputs("</figcaption><div class=\"legend\">", out);
    draw[chart->form](&canvas);
    fputs("</svg></figure>\n", out);
}
