/* A bar that redraws itself on a terminal, and otherwise prints some ten plain lines.
 *
 *     progress bar = {0};
 *     progress_show(&bar, (double)step / steps, "step %d  loss %.3f", step, loss);
 */
#ifndef EXAMPLES_PROGRESS_H
#define EXAMPLES_PROGRESS_H

#include "tensor.h"

typedef struct {
    double drawn_at;
    int lines_shown;
    bool is_open; /* the cursor is at the end of the bar */
} progress;

/* `done` is from 0 to 1, where the line ends. */
void progress_show(progress *bar, double done, const char *format, ...) TENSOR_FORMAT(3, 4);
/* Makes the next progress_show print, however recent the last was. */
void progress_force(progress *bar);
/* Ends the line early, so that something else can be printed. */
void progress_break(progress *bar);

/* From an arbitrary start. */
double seconds_now(void);

#endif
