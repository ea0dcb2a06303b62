/* What clipping and loss scaling do to many gradients at once. Call these with gradients off. */
#ifndef TENSOR_OPTIM_GRADIENTS_H
#define TENSOR_OPTIM_GRADIENTS_H

#include "optim/optim.h"

/* Those gradients of a set of parameters that exist and have elements. Fails if the set is NULL, or if one
 * could not be written in place. The list lasts with the scope. */
TENSOR_PRIVATE bool tensor_gather_gradients(const tensor_table *parameters, tensor_list *grads);

/* A vector with one number for each gradient, on the device of the first. There is at least one. */
typedef tensor_t *tensor_gradient_measure_fn(const tensor_t *grad, double parameter);
TENSOR_PRIVATE tensor_t *tensor_measure_gradients(tensor_list grads, tensor_gradient_measure_fn *measure,
                                                  double parameter);

/* Multiplies all of them by a 0-dim tensor, or none. */
TENSOR_PRIVATE bool tensor_scale_gradients(tensor_list grads, const tensor_t *factor);

#endif
