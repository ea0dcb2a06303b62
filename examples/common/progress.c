#define _POSIX_C_SOURCE 200809L

#include "progress.h"

#include <stdarg.h>
#include <time.h>
#include <unistd.h>

enum { PLAIN_LINES = 10, REDRAWS_A_SECOND = 20 };
static const char full_bar[] = "========================";

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void progress_show(progress *bar, double done, const char *format, ...) {
    bool is_terminal = isatty(STDOUT_FILENO);
    int width = sizeof full_bar - 1;
    bool is_due = is_terminal ? seconds_now() - bar->drawn_at >= 1.0 / REDRAWS_A_SECOND
                              : (int)(done * PLAIN_LINES) > bar->lines_shown;
    if (!is_due && done < 1) return;
    bar->drawn_at = seconds_now();
    bar->lines_shown = (int)(done * PLAIN_LINES);

    if (is_terminal) printf("\r\033[K[%-*.*s] ", width, (int)(done * width), full_bar);
    printf("%3.0f%%  ", 100 * done);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    bar->is_open = true;
    if (done >= 1 || !is_terminal) progress_break(bar);
    fflush(stdout);
}

void progress_force(progress *bar) {
    bar->drawn_at = 0;
    bar->lines_shown = -1;
}

void progress_break(progress *bar) {
    if (bar->is_open) putchar('\n');
    bar->is_open = false;
}
