/* The distributions that are a function of one uniform number: exponential, Cauchy and geometric. */
#ifndef TENSOR_CPU_FORMULAS_DISTRIBUTIONS_H
#define TENSOR_CPU_FORMULAS_DISTRIBUTIONS_H

#include "core/constants.h"
#include "core/kernels/generate.h"

/* `first` and `second` are as in tensor_draw_task. */
TENSOR_HELPER TENSOR_ANYWHERE double tensor_shape_unit(tensor_distribution distribution, double first,
                                                       double second, double unit) {
    switch (distribution) {
    case TENSOR_DRAW_EXPONENTIAL: return -1 / first * log1p(-unit);
    case TENSOR_DRAW_CAUCHY: return first + second * tan(TENSOR_PI * (unit - 0.5));
    default: return ceil(log(unit) / log1p(-first));
    }
}

#endif
