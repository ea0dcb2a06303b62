/* What the normalisation layers share. */
#ifndef TENSOR_NN_NORMS_H
#define TENSOR_NN_NORMS_H

#include "nn/api/norms.h"
#include "nn/module.h"
#include "ops/api/creation.h"

/* Each kind of layer uses the fields that it needs. */
typedef struct {
    tensor_dims shape; /* of the weight */
    double eps, momentum;
    int64_t groups;
    int spatial_axes;
    bool affine, bias, tracks, cumulative;
} tensor_norm_settings;

/* An eps of 0 is the default. */
TENSOR_PRIVATE tensor_norm_settings tensor_norm_settings_of(tensor_dims shape, double eps, bool affine,
                                                            bool bias);
/* A layer with a weight and a bias, or with their names reserved. */
TENSOR_PRIVATE tensor_module *tensor_make_norm(const char *type_name, tensor_forward_fn *forward,
                                               const tensor_norm_settings *settings);
/* `affine` is that setting's name. */
TENSOR_PRIVATE tensor_module *tensor_describe_affine(tensor_module *m, const char *affine,
                                                     const tensor_norm_settings *settings);
/* For a forward. `own` is one of the layer's tensors, or TENSOR_NONE. */
TENSOR_PRIVATE bool tensor_check_norm_dtype(const tensor_t *input, const tensor_t *own);

TENSOR_HELPER tensor_t *tensor_full_if(bool wanted, tensor_dims shape, double value, tensor_options options) {
    return wanted ? tensor_full(shape, value, options) : TENSOR_NONE;
}

#endif
