#include "curve.h"
#include "program.h"

#include <math.h>

/* In pixels. The legend is to the right of the plot. */
enum { WIDTH = 760, HEIGHT = 420, LEFT = 70, RIGHT = 620, TOP = 45, BOTTOM = 365, LEGEND_LINE = 20 };
enum { MOST_TICKS = 7 };
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

typedef struct {
    double points, low, high;
    bool is_logarithmic;
} axes;

static double value_at(const tensor_dict *curves, const char *name, int64_t index) {
    tensor_t *number = tensor_dict_get_at(curves, name, index);
    double value = tensor_item(number);
    tensor_release(number);
    return value;
}

/* The least of 1, 2, 5, 10, 20, ..., times any power of ten, that crosses `span` in few enough steps. */
static double tick_step(double span) {
    double power = pow(10, floor(log10(span / MOST_TICKS))), least = span / MOST_TICKS / power;
    return power * (least <= 1 ? 1 : least <= 2 ? 2 : least <= 5 ? 5 : 10);
}

static axes fit_axes(const tensor_dict *curves) {
    axes fitted = {.points = 2, .low = INFINITY, .high = -INFINITY};
    for (int64_t curve = 0; curve < tensor_dict_count(curves); curve++) {
        const char *name = tensor_dict_name(curves, curve);
        fitted.points = fmax(fitted.points, (double)tensor_dict_length(curves, name));
        for (int64_t i = 0; i < tensor_dict_length(curves, name); i++) {
            double value = value_at(curves, name, i);
            if (!isfinite(value)) continue;
            fitted.low = fmin(fitted.low, value);
            fitted.high = fmax(fitted.high, value);
        }
    }
    if (fitted.low > fitted.high) fitted.low = fitted.high = 0;
    fitted.is_logarithmic = fitted.low > 0 && fitted.high >= 10 * fitted.low;
    if (fitted.is_logarithmic) {
        fitted.low = log10(fitted.low);
        fitted.high = log10(fitted.high);
    }
    double span = fitted.high - fitted.low, margin = 0.04 * (span > 0 ? span : 1 + fabs(fitted.high));
    fitted.low -= margin;
    fitted.high += margin;
    return fitted;
}

static double x_of(const axes *plot, double point) {
    return LEFT + (RIGHT - LEFT) * (point - 1) / (plot->points - 1);
}

/* `level` is a value, or on a logarithmic scale its logarithm. */
static double y_of(const axes *plot, double level) {
    return BOTTOM - (BOTTOM - TOP) * (level - plot->low) / (plot->high - plot->low);
}

static void write_text(FILE *svg, double x, double y, const char *anchor, const char *colour,
                       const char *text) {
    fprintf(svg, "<text x='%.1f' y='%.1f' text-anchor='%s' fill='%s'>", x, y, anchor, colour);
    for (; *text; text++) {
        if (*text == '<' || *text == '>' || *text == '&')
            fprintf(svg, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, svg);
    }
    fputs("</text>\n", svg);
}

static void write_level(FILE *svg, const axes *plot, double level) {
    if (level < plot->low || level > plot->high) return;
    char label[32];
    snprintf(label, sizeof label, "%g", plot->is_logarithmic ? pow(10, level) : level);
    fprintf(svg, "<path d='M%d %.1fH%d' stroke='#ddd'/>\n", LEFT, y_of(plot, level), RIGHT);
    write_text(svg, LEFT - 8, y_of(plot, level) + 4, "end", "#444", label);
}

static void write_ticks(FILE *svg, const axes *plot) {
    double step = tick_step(plot->high - plot->low);
    bool divides_decades = plot->is_logarithmic && step < 1;
    if (divides_decades) step = 1;
    for (int tick = 0; tick <= MOST_TICKS + 1; tick++) {
        double level = (floor(plot->low / step) + tick) * step;
        write_level(svg, plot, level);
        if (!divides_decades) continue;
        write_level(svg, plot, level + log10(2));
        write_level(svg, plot, level + log10(5));
    }
    char label[32];
    step = fmax(tick_step(plot->points), 1);
    for (int tick = 1; tick * step <= plot->points; tick++) {
        snprintf(label, sizeof label, "%g", tick * step);
        write_text(svg, x_of(plot, tick * step), BOTTOM + 18, "middle", "#444", label);
    }
    fprintf(svg, "<path d='M%d %dV%dH%d' fill='none' stroke='#444'/>\n", LEFT, TOP, BOTTOM, RIGHT);
}

static void write_curve(FILE *svg, const axes *plot, const tensor_dict *curves, int curve) {
    const char *name = tensor_dict_name(curves, curve);
    const char *colour = colours[curve % (int)(sizeof colours / sizeof *colours)];
    fprintf(svg, "<path class='curve' fill='none' stroke='%s' stroke-width='2' stroke-linecap='round' d='",
            colour);
    bool is_drawing = false;
    for (int64_t i = 0; i < tensor_dict_length(curves, name); i++) {
        double value = value_at(curves, name, i);
        /* A line of no length shows a point that stands alone. */
        if (isfinite(value))
            fprintf(svg, is_drawing ? "L%.1f %.1f" : "M%.1f %.1fh0", x_of(plot, (double)i + 1),
                    y_of(plot, plot->is_logarithmic ? log10(value) : value));
        is_drawing = isfinite(value);
    }
    fputs("'/>\n", svg);
    write_text(svg, RIGHT + 16, TOP + 12 + LEGEND_LINE * curve, "start", colour, name);
}

bool curve_save(const char *path, const char *title, const char *x_label, const tensor_dict *curves) {
    FILE *svg = tensor_dict_count(curves) < 0 ? NULL : output_open(path);
    if (!svg) return false;
    axes plot = fit_axes(curves);
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' "
            "font-size='13'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, HEIGHT);
    write_text(svg, LEFT, TOP - 18, "start", "black", title);
    write_text(svg, (LEFT + RIGHT) / 2.0, BOTTOM + 40, "middle", "#444", x_label);
    write_ticks(svg, &plot);
    for (int curve = 0; curve < tensor_dict_count(curves); curve++)
        write_curve(svg, &plot, curves, curve);
    fputs("</svg>\n", svg);
    return output_close(svg, path);
}
