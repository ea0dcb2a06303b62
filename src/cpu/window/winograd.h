/* Convolution of 3x3 taps with four ninths of the multiplications. */
#ifndef TENSOR_CPU_WINDOW_WINOGRAD_H
#define TENSOR_CPU_WINDOW_WINOGRAD_H

#include "core/kernels/vision.h"

/* Whether it applies to the task, and pays. That follows from the sizes, unless a tap is all zeros. */
TENSOR_PRIVATE bool tensor_suits_winograd(const tensor_convolve_task *task);
/* Its differences turn an infinity into NaN, so an output that is not all finite must be found another way.
 */
TENSOR_PRIVATE bool tensor_convolve_by_winograd(const tensor_convolve_task *task, bool *is_finite);

#endif
