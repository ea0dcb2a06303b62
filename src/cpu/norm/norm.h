/* What the two ways of standardising share. */
#ifndef TENSOR_CPU_NORM_NORM_H
#define TENSOR_CPU_NORM_NORM_H

#include "core/kernels/vision.h"

/* The least number of elements that is worth handing to another thread. */
#define TENSOR_NORM_GRAIN 16384

/* Finds a mean and a variance from the means of the elements less `centre`, and of the squares of that. False
 * if the centre was so far off that the difference has lost digits, and they should be summed again. */
TENSOR_INLINE bool tensor_settle_moments(double centre, double offset, double square, double *mean,
                                         double *var) {
    double spread = square - offset * offset;
    *mean = centre + offset;
    *var = spread < 0 ? 0 : spread;
    return offset * offset <= spread && spread <= DBL_MAX;
}

/* With `spans_samples`, for channels too short to fill vectors: those go across the channels instead. */
TENSOR_PRIVATE bool tensor_standardize_columns(const tensor_standardize_task *task);

#endif
