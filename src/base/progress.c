#include "base/progress.h"

#include "base/clock.h"
#include "internal/escape.h"

#include <stdarg.h>
#include <unistd.h>

#define REDRAW_NS (100 * NS_PER_MS)
#define ERASE_LINE "\r\x1b[K"
#define WRAP_OFF "\x1b[?7l"
#define WRAP_ON "\x1b[?7h"

struct progress progress_start(FILE *out)
{
    return (struct progress){.terminal = isatty(fileno(out)) ? out : NULL,
                             .next_draw_ns = now_ns() + NS_PER_SECOND};
}

bool progress_is_due(const struct progress *progress)
{
    return progress && progress->terminal && now_ns() >= progress->next_draw_ns;
}

void progress_draw(struct progress *progress, const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    fputs(ERASE_LINE WRAP_OFF, progress->terminal);
    lap_write_printable(progress->terminal, line);
    fputs(WRAP_ON, progress->terminal);
    fflush(progress->terminal);
    progress->is_drawn = true;
    progress->next_draw_ns = now_ns() + REDRAW_NS;
}

void progress_clear(struct progress *progress)
{
    if (progress->is_drawn) {
        fputs(ERASE_LINE, progress->terminal);
        fflush(progress->terminal);
    }
    progress->is_drawn = false;
}
