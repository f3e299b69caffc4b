/* Prometheus text 0.0.4 and OpenMetrics 1.0. One bad line loses a whole scrape, so this writes only what
 * every reader takes. */
#include "internal/escape.h"
#include "internal/file.h"
#include "internal/memory_stream.h"
#include "internal/metrics.h"

#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct writer {
    FILE *out;
    bool is_open_metrics;
    const lap_family *family;
    const struct lap_cell *cell;
};

struct real_text {
    char text[40];
};

/* The fewest digits that read back the same, in the form that OpenMetrics makes canonical for a bucket's
 * bound. */
static struct real_text real_text(double value)
{
    struct real_text real;
    if (!isfinite(value)) {
        snprintf(real.text, sizeof real.text, "%s", isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
        return real;
    }
    int decimals = 0;
    while (snprintf(real.text, sizeof real.text, "%.*e", decimals, value),
           decimals < DBL_DECIMAL_DIG - 1 && strtod(real.text, NULL) != value)
        decimals++;
    int exponent = (int)strtol(strchr(real.text, 'e') + 1, NULL, 10);
    if (exponent >= -4 && exponent < 6)
        snprintf(real.text, sizeof real.text, "%.*f", decimals > exponent ? decimals - exponent : 1, value);
    return real;
}

static void write_escaped(FILE *out, const char *text, bool escapes_quotes)
{
    for (size_t size; *text; text += size) {
        int32_t code = 0;
        size = lap_utf8_decode(text, &code);
        if (code == '\\' || code == '\n' || (code == '"' && escapes_quotes))
            fprintf(out, "\\%c", code == '\n' ? 'n' : code);
        else if (code == LAP_BAD_UTF8)
            fputs(LAP_REPLACEMENT_UTF8, out);
        else
            fwrite(text, 1, size, out);
    }
}

static void write_label(FILE *out, size_t index, const char *name, const char *value)
{
    fprintf(out, "%s%s=\"", index ? "," : "", name);
    write_escaped(out, value, true);
    fputc('"', out);
}

/* All of a sample but its value. `last_label` may be NULL. */
static void start_sample(const struct writer *writer, const char *suffix, const char *last_label,
                         const char *last_value)
{
    const lap_family *family = writer->family;
    bool has_braces =
        family->label_count || last_label || (family->is_tensorflows && !writer->is_open_metrics);
    size_t count = 0;
    fprintf(writer->out, "%s%s%s", family->names[0], suffix, has_braces ? "{" : "");
    for (; !writer->cell->is_overflow && count < family->label_count; count++)
        write_label(writer->out, count, family->labels[count], writer->cell->key.texts[count]);
    if (writer->cell->is_overflow)
        write_label(writer->out, count++, LAP_OVERFLOW_LABEL, "true");
    if (last_label)
        write_label(writer->out, count, last_label, last_value);
    fputs(has_braces ? "} " : " ", writer->out);
}

static void write_real(FILE *out, double value)
{
    if (value > -0x1p53 && value < 0x1p53 && value == (double)(int64_t)value)
        fprintf(out, "%" PRId64 "\n", (int64_t)value);
    else
        fprintf(out, "%s\n", real_text(value).text);
}

static void write_histogram(const struct writer *writer, const struct real_text *bounds)
{
    uint64_t counts[LAP_MAX_BUCKETS + 1], running = 0;
    lap_histogram_summary summary = lap_histogram_value((const lap_histogram *)writer->cell, counts);
    for (size_t i = 0; i <= summary.bound_count; i++) {
        running += counts[i];
        start_sample(writer, "_bucket", "le", bounds[i].text);
        fprintf(writer->out, "%" PRIu64 "\n", running);
    }
    /* To OpenMetrics a sum is a counter, and comes only together with the count. */
    if (writer->is_open_metrics && (summary.bounds[0] < 0 || !(summary.sum >= 0)))
        return;
    start_sample(writer, "_sum", NULL, NULL);
    write_real(writer->out, summary.sum);
    start_sample(writer, "_count", NULL, NULL);
    fprintf(writer->out, "%" PRIu64 "\n", running);
}

static void write_scalar(const struct writer *writer, const char *suffix)
{
    const void *cell = writer->cell;
    lap_kind kind = writer->family->kind;
    char text[LAP_MAX_STRING_BYTES] = "";
    if (kind == LAP_STRING_GAUGE)
        lap_string_gauge_value(cell, text);
    start_sample(writer, suffix, kind == LAP_STRING_GAUGE ? LAP_STRING_LABEL : NULL, text);
    if (kind == LAP_STRING_GAUGE || kind == LAP_INT_GAUGE)
        fprintf(writer->out, "%" PRId64 "\n", kind == LAP_INT_GAUGE ? lap_int_gauge_value(cell) : 1);
    else if (kind == LAP_COUNTER && lap_counter_real_part(cell) == 0)
        fprintf(writer->out, "%" PRIu64 "\n", lap_counter_value(cell));
    else
        write_real(writer->out, kind == LAP_COUNTER ? lap_counter_value_double(cell) : lap_gauge_value(cell));
}

static bool write_family(struct writer *writer)
{
    const lap_family *family = writer->family;
    bool is_as_served = family->is_tensorflows && !writer->is_open_metrics;
    const char *suffix = is_as_served                       ? ""
                         : family->kind == LAP_COUNTER      ? "_total"
                         : family->kind == LAP_STRING_GAUGE ? "_info"
                                                            : "";
    const char *type = family->kind == LAP_COUNTER                                   ? "counter"
                       : family->kind == LAP_HISTOGRAM                               ? "histogram"
                       : family->kind == LAP_STRING_GAUGE && writer->is_open_metrics ? "info"
                                                                                     : "gauge";
    const char *declared = writer->is_open_metrics ? "" : suffix, *help = family->names[1];
    if (*help && !is_as_served) {
        fprintf(writer->out, "# HELP %s%s ", family->names[0], declared);
        write_escaped(writer->out, help, writer->is_open_metrics);
        fputc('\n', writer->out);
    }
    fprintf(writer->out, "# TYPE %s%s %s\n", family->names[0], declared, type);

    struct real_text *bounds = malloc((family->bound_count + 1) * sizeof *bounds);
    if (!bounds)
        return false;
    for (size_t i = 0; i <= family->bound_count; i++)
        bounds[i] = real_text(i < family->bound_count ? family->bounds[i] : INFINITY);
    for (writer->cell = family->first; writer->cell; writer->cell = writer->cell->next) {
        if (family->kind == LAP_HISTOGRAM)
            write_histogram(writer, bounds);
        else
            write_scalar(writer, suffix);
    }
    free(bounds);
    return true;
}

lap_status lap_registry_render(const lap_registry *registry, lap_format format, char **text, size_t *size)
{
    *text = NULL;
    if (!registry || (unsigned)format > LAP_OPENMETRICS)
        return LAP_ERROR_ARGUMENT;
    /* For this thread alone, and only until it returns. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    struct writer writer = {plain ? lap_open_memory_stream(text, size) : NULL, format == LAP_OPENMETRICS};
    bool ok = writer.out != NULL;
    if (ok) {
        locale_t old = uselocale(plain);
        for (writer.family = registry->first; ok && writer.family; writer.family = writer.family->next)
            ok = write_family(&writer);
        fputs(writer.is_open_metrics ? "# EOF\n" : "", writer.out);
        uselocale(old);
        lap_close_memory_stream(writer.out, text);
    }
    if (plain)
        freelocale(plain);
    if (ok && *text)
        return LAP_OK;
    free(*text);
    *text = NULL;
    return LAP_ERROR_MEMORY;
}

lap_status lap_registry_write(const lap_registry *registry, lap_format format, const char *path)
{
    char *text = NULL;
    size_t size = 0;
    lap_status status = path ? lap_registry_render(registry, format, &text, &size) : LAP_ERROR_ARGUMENT;
    return status == LAP_OK ? lap_file_take(path, text, size) : status;
}

const char *lap_format_content_type(lap_format format)
{
    return format == LAP_OPENMETRICS ? "application/openmetrics-text; version=1.0.0; charset=utf-8"
                                     : "text/plain; version=0.0.4; charset=utf-8";
}

/* What follows ";name=" in one media range, or NULL. */
static const char *parameter_of(const char *range, const char *name)
{
    while (*(range += strcspn(range, ";,")) == ';') {
        range += 1 + strspn(range + 1, " \t");
        if (strncasecmp(range, name, strlen(name)) == 0)
            return range + strlen(name);
    }
    return NULL;
}

/* In thousandths. strtod would depend on the locale. */
static int quality_of(const char *range)
{
    const char *digits = parameter_of(range, "q=");
    if (!digits || *digits != '0')
        return 1000;
    int quality = 0;
    digits += digits[1] == '.' ? 2 : 1;
    for (int unit = 100; unit > 0 && *digits >= '0' && *digits <= '9'; unit /= 10)
        quality += unit * (*digits++ - '0');
    return quality;
}

static bool offers(const char *range, const char *type, const char *version)
{
    const char *asked = parameter_of(range, "version=");
    return strcspn(range, ";, \t") == strlen(type) && strncasecmp(range, type, strlen(type)) == 0 &&
           (!asked || strncmp(asked, version, strlen(version)) == 0);
}

lap_format lap_format_negotiate(const char *accept)
{
    lap_format best = LAP_PROMETHEUS_TEXT;
    int best_quality = 0;
    for (const char *range = accept; range && *(range += strspn(range, ", \t"));
         range += strcspn(range, ",")) {
        bool is_open = offers(range, "application/openmetrics-text", "1.0.0");
        if ((is_open || offers(range, "text/plain", "0.0.4") || offers(range, "*/*", "")) &&
            quality_of(range) > best_quality) {
            best_quality = quality_of(range);
            best = is_open ? LAP_OPENMETRICS : LAP_PROMETHEUS_TEXT;
        }
    }
    return best;
}
