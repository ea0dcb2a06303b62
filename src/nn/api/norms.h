/* ---- Normalisation layers --------------------------------------------------------------------------------
 *
 * As in PyTorch, a float32 layer takes 16-bit input too. */
#ifndef TENSOR_NN_API_NORMS_H
#define TENSOR_NN_API_NORMS_H

#include "nn/api/module.h"

typedef struct {
    double eps;                  /* 1e-5 */
    tensor_optional momentum;    /* 0.1 */
    bool no_affine;              /* without weight and bias */
    bool no_track_running_stats; /* without buffers: evaluation too uses the batch's own statistics */
    bool no_bias;
    bool cumulative; /* momentum=None: the running statistics are the mean over all batches so far */
} tensor_batch_norm_options;

/* Takes [batch, features] or [batch, features, length]. */
TENSOR_API tensor_module *tensor_nn_batch_norm1d(int64_t features, const tensor_batch_norm_options *options);
/* Takes [batch, features, height, width]. */
TENSOR_API tensor_module *tensor_nn_batch_norm2d(int64_t features, const tensor_batch_norm_options *options);

typedef struct {
    double eps;               /* 1e-5 */
    tensor_optional momentum; /* 0.1 */
    bool affine, track_running_stats, no_bias;
} tensor_instance_norm_options;

/* These take [batch, features, length] and [batch, features, height, width], with or without the batch. */
TENSOR_API tensor_module *tensor_nn_instance_norm1d(int64_t features,
                                                    const tensor_instance_norm_options *options);
TENSOR_API tensor_module *tensor_nn_instance_norm2d(int64_t features,
                                                    const tensor_instance_norm_options *options);

typedef struct {
    double eps; /* 1e-5 */
    bool no_affine, no_bias;
} tensor_group_norm_options;

TENSOR_API tensor_module *tensor_nn_group_norm(int64_t num_groups, int64_t num_channels,
                                               const tensor_group_norm_options *options);

typedef struct {
    double eps; /* 1e-5 */
    bool no_elementwise_affine, no_bias;
} tensor_layer_norm_options;

TENSOR_API tensor_module *tensor_nn_layer_norm(tensor_dims normalized_shape,
                                               const tensor_layer_norm_options *options);

typedef struct {
    double eps; /* the machine epsilon, as in tensor_rms_norm */
    bool no_elementwise_affine;
} tensor_rms_norm_options;

TENSOR_API tensor_module *tensor_nn_rms_norm(tensor_dims normalized_shape,
                                             const tensor_rms_norm_options *options);

#endif
