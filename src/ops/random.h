/* What the random ops share. */
#ifndef TENSOR_OPS_RANDOM_H
#define TENSOR_OPS_RANDOM_H

#include "autograd/step.h"
#include "core/kernels/generate.h"
#include "ops/api/random.h"

/* Of the generator in the user's options, or of the default one. NULL with an error. */
TENSOR_PRIVATE tensor_random_state *tensor_random_state_for(const tensor_random_options *random);

/* Draws into `t` in place, from a distribution of real numbers. Checks `t` and the parameters. */
TENSOR_PRIVATE tensor_t *tensor_draw_reals(tensor_t *t, tensor_distribution distribution, double first,
                                           double second, const tensor_random_options *random);

/* An uninitialised tensor in which to draw a result for `out`. It has the strides of `out` if it has its
 * shape, since the layout decides which number goes where. Checks `out`. */
TENSOR_PRIVATE tensor_t *tensor_blank_for_out(const tensor_t *out, tensor_dims shape);

/* The derivative of every random op: zeros. */
TENSOR_PRIVATE tensor_t *tensor_draw_backward(const tensor_step *step, int input);

#endif
