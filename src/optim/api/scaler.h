/* ---- Loss scaling --------------------------------------------------------------------------------------
 *
 * Under autocast to float16, small gradients round to 0. A scaler multiplies the loss so that they do not,
 * and finds the greatest scale at which none overflows:
 *
 *     tensor_backward(tensor_grad_scaler_scale(scaler, loss));
 *     tensor_grad_scaler_step(scaler, optim);
 *     tensor_grad_scaler_update(scaler);
 */
#ifndef TENSOR_OPTIM_API_SCALER_H
#define TENSOR_OPTIM_API_SCALER_H

#include "optim/api/optim.h"

typedef struct tensor_grad_scaler tensor_grad_scaler;

typedef struct {
    double init_scale;       /* 65536 */
    double growth_factor;    /* 2 */
    double backoff_factor;   /* 0.5 */
    int64_t growth_interval; /* 2000 */
    bool disabled;           /* the scale is 1 and no step is skipped, so that one loop serves every dtype */
} tensor_grad_scaler_options;

TENSOR_API tensor_grad_scaler *tensor_grad_scaler_new(const tensor_grad_scaler_options *options);
/* loss * scale, in float32 at least if the loss is 0-dim. */
TENSOR_API tensor_t *tensor_grad_scaler_scale(const tensor_grad_scaler *scaler, const tensor_t *loss);
/* Divides the optimizer's gradients by the scale, as is needed before clipping them. At most once between
 * updates. It waits for the device, and refuses float16 gradients: keep the parameters in float32. */
TENSOR_API bool tensor_grad_scaler_unscale(tensor_grad_scaler *scaler, tensor_optim *optim);
/* Unscales, unless that is done, and then steps the optimizer if every gradient was finite. To skip the step
 * is no failure. If the step does fail, the gradients stay unscaled and the call may be repeated. */
TENSOR_API bool tensor_grad_scaler_step(tensor_grad_scaler *scaler, tensor_optim *optim);
/* Once all optimizers have had their turn. The scale shrinks if one was skipped, and grows after
 * `growth_interval` updates in a row at which none was. */
TENSOR_API bool tensor_grad_scaler_update(tensor_grad_scaler *scaler);
TENSOR_API double tensor_grad_scaler_get_scale(const tensor_grad_scaler *scaler);

/* The scale, its progress toward growth, and the options bar `disabled`. A failed load changes nothing. */
TENSOR_API tensor_dict *tensor_grad_scaler_state_dict(const tensor_grad_scaler *scaler);
TENSOR_API bool tensor_grad_scaler_load_state_dict(tensor_grad_scaler *scaler, const tensor_dict *state);

#endif
