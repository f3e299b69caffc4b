/* The roofline: each row's rate against its FLOPs for each byte, under the roofs of the device. Both axes are
 * in powers of ten. */
#include "output/svg.h"

#include <math.h>

/* The chart's values. */
enum { RATE, TIME, SHARE, SHORT_NAME };

/* In pixels from the top, and in percent of the width. */
enum {
    PLOT_TOP = 18,
    PLOT_HEIGHT = 300,
    PLOT_BOTTOM = PLOT_TOP + PLOT_HEIGHT,
    PLOT_LEFT = 11,
    PLOT_WIDTH = 85
};

enum { MOST_LABELS = 4 };

struct plot {
    const struct canvas *canvas;
    const struct column *intensity;
    struct axis across;
    struct axis up;
};

static double x_of(const struct plot *plot, double intensity)
{
    return PLOT_LEFT + PLOT_WIDTH * svg_share_along(plot->across, log10(intensity));
}

static double y_of(const struct plot *plot, double rate)
{
    return PLOT_TOP + PLOT_HEIGHT * (1 - svg_share_along(plot->up, log10(rate)));
}

static void take_in(struct axis *axis, double value)
{
    axis->low = fmin(axis->low, floor(log10(value) - 0.05));
    axis->high = fmax(axis->high, ceil(log10(value) + 0.05));
}

/* Rows come longest first. Those with next to no time do not stretch the axes, and are not drawn. */
static size_t count_notable(const struct canvas *canvas)
{
    size_t count = 1;
    while (count < canvas->row_count && svg_value(canvas, TIME, count) > svg_value(canvas, TIME, 0) / 200)
        count++;
    return count;
}

static struct plot lay_out(const struct canvas *canvas)
{
    const struct chart *chart = canvas->chart;
    struct plot plot = {
        canvas, table_column(chart->table, chart->x), {INFINITY, -INFINITY, 1}, {INFINITY, -INFINITY, 1}};
    for (size_t row = 0; row < canvas->row_count; row++) {
        take_in(&plot.across, column_number(plot.intensity, canvas->rows[row]));
        take_in(&plot.up, svg_value(canvas, RATE, row));
    }
    for_each (roof, chart->guides, chart->guide_count) {
        take_in(&plot.up, roof->value);
        if (chart->slope > 0) {
            take_in(&plot.across, 3 * roof->value / chart->slope);
            take_in(&plot.across, roof->value / chart->slope / 3);
        }
    }
    return plot;
}

static const char *amount_in(const struct canvas *canvas, double value, const char *unit)
{
    return scaled_figure(canvas->arena, value, unit).label;
}

static void draw_axes(const struct plot *plot)
{
    const struct canvas *canvas = plot->canvas;
    for (int i = 0; i < svg_tick_count(plot->up); i++) {
        double rate = pow(10, plot->up.low + i);
        svg_write_line(canvas, 0, y_of(plot, rate), 100, y_of(plot, rate), "grid", 0);
        svg_write_text(canvas, 0, y_of(plot, rate) - 3, "start", "tick",
                       amount_in(canvas, rate, canvas->values[RATE]->heading));
    }
    for (int i = 0; i < svg_tick_count(plot->across); i++) {
        double intensity = pow(10, plot->across.low + i);
        svg_write_text(canvas, x_of(plot, intensity), PLOT_BOTTOM + 15, "middle", "tick",
                       svg_amount(canvas, plot->intensity, intensity));
    }
    svg_write_text(canvas, PLOT_LEFT + PLOT_WIDTH / 2.0, PLOT_BOTTOM + 32, "middle", "tick",
                   plot->intensity->heading);
}

static void draw_roofs(const struct plot *plot)
{
    const struct canvas *canvas = plot->canvas;
    double slope = canvas->chart->slope;
    double highest = 0;
    for_each (roof, canvas->chart->guides, canvas->chart->guide_count) {
        double y = y_of(plot, roof->value);
        svg_write_line(canvas, slope > 0 ? x_of(plot, roof->value / slope) : PLOT_LEFT, y, 100, y, "line",
                       COLOR_GRAY);
        svg_write_text(canvas, 100, y - 5, "end", "halo",
                       arena_printf(canvas->arena, "%s %s", roof->label,
                                    amount_in(canvas, roof->value, canvas->values[RATE]->heading)));
        highest = fmax(highest, roof->value);
    }
    double first = fmax(slope * pow(10, plot->across.low), pow(10, plot->up.low));
    double last = highest > 0 ? highest : fmin(slope * pow(10, plot->across.high), pow(10, plot->up.high));
    if (!(slope > 0 && first < last))
        return;
    svg_write_line(canvas, x_of(plot, first / slope), y_of(plot, first), x_of(plot, last / slope),
                   y_of(plot, last), "line", COLOR_GRAY);
    double middle = sqrt(first * last);
    svg_write_text(canvas, x_of(plot, middle / slope), y_of(plot, middle) - 8, "end", "halo",
                   arena_printf(canvas->arena, "memory %s", amount_in(canvas, slope, "B/s")));
}

/* Its area is its time. */
static double radius_of(const struct canvas *canvas, size_t row)
{
    return fmax(14 * sqrt(svg_value(canvas, TIME, row) / svg_value(canvas, TIME, 0)), 2.5);
}

static void draw_call(const struct plot *plot, size_t row)
{
    const struct canvas *canvas = plot->canvas;
    const struct column *group = table_column(canvas->chart->table, canvas->chart->group);
    fprintf(canvas->out, "<circle cx=\"%.2f%%\" cy=\"%.1f\" r=\"%.1f\" class=\"call c%d\"><title>",
            x_of(plot, column_number(plot->intensity, canvas->rows[row])),
            y_of(plot, svg_value(canvas, RATE, row)), radius_of(canvas, row),
            column_number(group, canvas->rows[row]) > 0 ? COLOR_BLUE : COLOR_ORANGE);
    html_write_text(canvas->out, svg_cell(canvas, canvas->label, row), HTML_NAME_BYTES);
    fprintf(canvas->out, ": %s at %s", svg_cell(canvas, canvas->values[TIME], row),
            svg_cell(canvas, canvas->values[RATE], row));
    if (!isnan(svg_value(canvas, SHARE, row)))
        fprintf(canvas->out, ", %s %s", svg_cell(canvas, canvas->values[SHARE], row),
                canvas->values[SHARE]->heading);
    fputs("</title></circle>\n", canvas->out);
}

/* Names the longest rows, below their circles, where no other name is near. */
static void draw_labels(const struct plot *plot)
{
    const struct canvas *canvas = plot->canvas;
    struct place {
        double x, y;
    } taken[MOST_LABELS];
    size_t count = 0;
    for (size_t row = 0; row < MIN(canvas->row_count, (size_t)2 * MOST_LABELS) && count < MOST_LABELS;
         row++) {
        struct place place = {x_of(plot, column_number(plot->intensity, canvas->rows[row])),
                              y_of(plot, svg_value(canvas, RATE, row)) + radius_of(canvas, row) + 12};
        bool is_free = place.y < PLOT_BOTTOM;
        for_each (other, taken, count)
            is_free &= fabs(other->x - place.x) > 20 || fabs(other->y - place.y) > 16;
        if (!is_free)
            continue;
        taken[count++] = place;
        svg_write_text(canvas, place.x, place.y, place.x > 85 ? "end" : "middle", "halo",
                       svg_cell(canvas, canvas->values[SHORT_NAME], row));
    }
}

void svg_draw_roofline(struct canvas *canvas)
{
    canvas->row_count = count_notable(canvas);
    const struct column *group = table_column(canvas->chart->table, canvas->chart->group);
    size_t in_group = 0;
    for (size_t row = 0; row < canvas->row_count; row++)
        in_group += column_number(group, canvas->rows[row]) > 0;
    if (in_group > 0 && in_group < canvas->row_count) {
        svg_write_key(canvas, KEY_DOT, COLOR_BLUE, group->heading);
        svg_write_key(canvas, KEY_DOT, COLOR_ORANGE, "other operators");
    }
    fputs("<span>A circle is one operator and shape, and its area is its time</span>", canvas->out);
    svg_open(canvas, PLOT_BOTTOM + 36);
    struct plot plot = lay_out(canvas);
    draw_axes(&plot);
    draw_roofs(&plot);
    for (size_t row = 0; row < canvas->row_count; row++)
        draw_call(&plot, row);
    draw_labels(&plot);
}
