/* ---- Initialisation ------------------------------------------------------------------------------------
 *
 * torch.nn.init. Each call fills `t`, which may be a parameter or a view of one, records no gradient and
 * returns `t`. After the same seed the values are PyTorch's, to rounding. */
#ifndef TENSOR_NN_API_INIT_H
#define TENSOR_NN_API_INIT_H

#include "ops/api/random.h"

/* What follows a layer. TENSOR_GAIN_LINEAR stands for convolutions too. */
typedef enum {
    TENSOR_GAIN_LEAKY_RELU,
    TENSOR_GAIN_RELU,
    TENSOR_GAIN_LINEAR,
    TENSOR_GAIN_SIGMOID,
    TENSOR_GAIN_TANH,
    TENSOR_GAIN_SELU
} tensor_gain_nonlinearity;

typedef enum { TENSOR_FAN_IN, TENSOR_FAN_OUT } tensor_fan_mode;

/* Only TENSOR_GAIN_LEAKY_RELU uses `negative_slope`, for which PyTorch's default is 0.01. */
TENSOR_API double tensor_nn_init_calculate_gain(tensor_gain_nonlinearity nonlinearity, double negative_slope);

TENSOR_API tensor_t *tensor_nn_init_constant_(tensor_t *t, double value);
TENSOR_API tensor_t *tensor_nn_init_zeros_(tensor_t *t);
TENSOR_API tensor_t *tensor_nn_init_ones_(tensor_t *t);
/* `t` has 2 dimensions. */
TENSOR_API tensor_t *tensor_nn_init_eye_(tensor_t *t);
/* The weight, of 3 to 5 dimensions, of a convolution that passes its input on. */
TENSOR_API tensor_t *tensor_nn_init_dirac_(tensor_t *t, int64_t groups);

TENSOR_API tensor_t *tensor_nn_init_uniform_(tensor_t *t, double a, double b);
TENSOR_API tensor_t *tensor_nn_init_uniform_with_(tensor_t *t, double a, double b,
                                                  const tensor_random_options *random);
TENSOR_API tensor_t *tensor_nn_init_normal_(tensor_t *t, double mean, double std);
TENSOR_API tensor_t *tensor_nn_init_normal_with_(tensor_t *t, double mean, double std,
                                                 const tensor_random_options *random);
/* Normal within [a, b]; PyTorch's defaults are 0, 1, -2 and 2. Draws are repeated until they fit, so a range
 * that would take over about 10,000 for each element, far out in a tail, is an error. So is one that the
 * dtype is too coarse to hit. A failure may have drawn from the generator. */
TENSOR_API tensor_t *tensor_nn_init_trunc_normal_(tensor_t *t, double mean, double std, double a, double b);
TENSOR_API tensor_t *tensor_nn_init_trunc_normal_with_(tensor_t *t, double mean, double std, double a,
                                                       double b, const tensor_random_options *random);

/* These take a weight of shape [out, in, ...]. PyTorch's default gain is 1. */

TENSOR_API tensor_t *tensor_nn_init_xavier_uniform_(tensor_t *t, double gain);
TENSOR_API tensor_t *tensor_nn_init_xavier_uniform_with_(tensor_t *t, double gain,
                                                         const tensor_random_options *random);
TENSOR_API tensor_t *tensor_nn_init_xavier_normal_(tensor_t *t, double gain);
TENSOR_API tensor_t *tensor_nn_init_xavier_normal_with_(tensor_t *t, double gain,
                                                        const tensor_random_options *random);
/* `a` is the negative slope. PyTorch's defaults are 0, TENSOR_FAN_IN and TENSOR_GAIN_LEAKY_RELU. */
TENSOR_API tensor_t *tensor_nn_init_kaiming_uniform_(tensor_t *t, double a, tensor_fan_mode mode,
                                                     tensor_gain_nonlinearity nonlinearity);
TENSOR_API tensor_t *tensor_nn_init_kaiming_uniform_with_(tensor_t *t, double a, tensor_fan_mode mode,
                                                          tensor_gain_nonlinearity nonlinearity,
                                                          const tensor_random_options *random);
TENSOR_API tensor_t *tensor_nn_init_kaiming_normal_(tensor_t *t, double a, tensor_fan_mode mode,
                                                    tensor_gain_nonlinearity nonlinearity);
TENSOR_API tensor_t *tensor_nn_init_kaiming_normal_with_(tensor_t *t, double a, tensor_fan_mode mode,
                                                         tensor_gain_nonlinearity nonlinearity,
                                                         const tensor_random_options *random);
/* As a matrix [out, the rest], its rows are orthonormal times `gain`, or its columns if those are fewer. */
TENSOR_API tensor_t *tensor_nn_init_orthogonal_(tensor_t *t, double gain);
TENSOR_API tensor_t *tensor_nn_init_orthogonal_with_(tensor_t *t, double gain,
                                                     const tensor_random_options *random);

#endif
