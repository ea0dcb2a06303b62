/* Loss curves as an SVG file.
 *
 *     tensor_dict *curves = tensor_dict_new();
 *     tensor_dict_append(curves, "training", tensor_scalar(loss)); // after each epoch
 *     curve_save("loss.svg", "Cross-entropy", "epoch", curves);
 */
#ifndef EXAMPLES_CURVE_H
#define EXAMPLES_CURVE_H

#include "tensor.h"

/* Each name holds a list of numbers, which stand at 1, 2, 3, ... along `x_label`. The scale is logarithmic if
 * all are positive and they span a factor of ten. Those that are not finite leave a gap. */
bool curve_save(const char *path, const char *title, const char *x_label, const tensor_dict *curves);

#endif
