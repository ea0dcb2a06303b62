/* Loss scaling. The scale is a number on the host, since to skip a step the host must wait in any case. */
#include "optim/api/scaler.h"
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/elements.h"
#include "ops/api/reductions.h"
#include "optim/gradients.h"
#include "optim/saved.h"

#define TENSOR_SCALER_STATE "GradScaler"

/* What is saved. */
typedef struct {
    double scale; /* a float32, as PyTorch's is */
    double growth_factor, backoff_factor;
    int64_t growth_interval;
    int64_t growth_tracker; /* updates since the scale last changed */
} tensor_scaling;

typedef struct {
    tensor_object object;
    tensor_scaling scaling;
    bool disabled;
    uint64_t round;            /* names the time between two updates; no other scaler's has this number */
    bool unscaled, overflowed; /* any optimizer's gradients, in this round */
} tensor_scaler_body;

static const tensor_kind tensor_scaler_kind = {"scaler", NULL};

static tensor_scaler_body *tensor_scaler_open(const tensor_grad_scaler *scaler) {
    return (tensor_scaler_body *)tensor_object_of(scaler, &tensor_scaler_kind);
}

static void tensor_begin_scaling_round(tensor_scaler_body *scaler) {
    static size_t rounds;
    scaler->round = TENSOR_ATOMIC_ADD(&rounds, 1);
    scaler->unscaled = scaler->overflowed = false;
}

/* Checks the numbers, and makes them the scaler's. */
static bool tensor_adopt_scaling(tensor_scaler_body *scaler, const tensor_scaling *scaling) {
    bool fits =
        TENSOR_REQUIRE(scaling->scale >= FLT_MIN && scaling->scale <= FLT_MAX, TENSOR_ERROR_ARGUMENT,
                       "the scale must be above 0 and fit float32, not %g", scaling->scale) &&
        TENSOR_REQUIRE(scaling->growth_factor > 1, TENSOR_ERROR_ARGUMENT,
                       "growth_factor must be above 1, not %g", scaling->growth_factor) &&
        TENSOR_REQUIRE(scaling->backoff_factor > 0 && scaling->backoff_factor < 1, TENSOR_ERROR_ARGUMENT,
                       "backoff_factor must be between 0 and 1, not %g", scaling->backoff_factor) &&
        TENSOR_REQUIRE(scaling->growth_interval > 0, TENSOR_ERROR_ARGUMENT,
                       "growth_interval must be at least 1, not %" PRId64, scaling->growth_interval);
    if (!fits) return false;
    scaler->scaling = *scaling;
    scaler->scaling.scale = (float)scaling->scale;
    tensor_begin_scaling_round(scaler);
    return true;
}

static void *tensor_make_scaler(const tensor_grad_scaler_options *options) {
    tensor_scaler_body *scaler = (tensor_scaler_body *)tensor_object_new(&tensor_scaler_kind, sizeof *scaler);
    if (!scaler) return NULL;
    tensor_scaling scaling = {65536, 2, 0.5, 2000, 0};
    if (options && options->init_scale != 0) scaling.scale = options->init_scale;
    if (options && options->growth_factor != 0) scaling.growth_factor = options->growth_factor;
    if (options && options->backoff_factor != 0) scaling.backoff_factor = options->backoff_factor;
    if (options && options->growth_interval != 0) scaling.growth_interval = options->growth_interval;
    scaler->disabled = options && options->disabled;
    return tensor_adopt_scaling(scaler, &scaling) ? tensor_first_handle(scaler) : NULL;
}

tensor_grad_scaler *tensor_grad_scaler_new(const tensor_grad_scaler_options *options) {
    return TENSOR_CALL_AS(tensor_grad_scaler, tensor_make_scaler(options));
}

static double tensor_current_scale(const tensor_scaler_body *scaler) {
    if (!scaler) return (double)NAN;
    return scaler->disabled ? 1 : scaler->scaling.scale;
}

double tensor_grad_scaler_get_scale(const tensor_grad_scaler *scaler) {
    return TENSOR_CALL_DOUBLE(tensor_current_scale(tensor_scaler_open(scaler)));
}

static tensor_t *tensor_scale_loss(const tensor_scaler_body *scaler, const tensor_t *loss) {
    if (!scaler || !tensor_valid(loss)) return NULL;
    if (scaler->disabled) return tensor_same(loss);
    return tensor_mul(loss, tensor_new_number(tensor_float_number(scaler->scaling.scale), TENSOR_FLOAT32));
}

tensor_t *tensor_grad_scaler_scale(const tensor_grad_scaler *scaler, const tensor_t *loss) {
    return TENSOR_CALL(tensor_scale_loss(tensor_scaler_open(scaler), loss));
}

/* ---- A round ---- */

static const tensor_table *tensor_optim_parameters(const tensor_optim_body *optim) {
    tensor_table *all = tensor_dict_table(tensor_dict_new());
    for (size_t number = 0; all && number < optim->groups.count; number++) {
        const tensor_optim_group *group = tensor_optim_group_at(optim, number);
        for (size_t i = 0; i < group->count; i++)
            if (!tensor_table_add_object(all, group->slots[i].parameter, TENSOR_ROLE_PARAMETER)) return NULL;
    }
    return all;
}

/* One pass that allocates nothing. In float64 it is finite exactly if every float32 in it is. */
static tensor_t *tensor_gradient_total(const tensor_t *grad, double unused) {
    (void)unused;
    tensor_reduce_options widest = {TENSOR_FLOAT64};
    return tensor_sum_dim_with(grad, TENSOR_NO_DIMS, false, &widest);
}

static bool tensor_divide_gradients(const tensor_optim_body *optim, double scale, bool *overflowed) {
    tensor_list grads;
    if (!tensor_gather_gradients(tensor_optim_parameters(optim), &grads)) return false;
    for (size_t i = 0; i < grads.count; i++)
        if (tensor_array_of(grads.at[i])->dtype == TENSOR_FLOAT16)
            return TENSOR_REFUSE(
                TENSOR_ERROR_DTYPE,
                "a float16 gradient would lose its small values again: keep the parameters in "
                "float32, and use tensor_set_autocast");
    double total = 0;
    if (grads.count > 0 && !tensor_read(tensor_sum(tensor_measure_gradients(grads, tensor_gradient_total, 0)),
                                        &total, 1, TENSOR_FLOAT64))
        return false;
    *overflowed = !isfinite(total);
    return tensor_scale_gradients(grads, tensor_scalar((float)(1 / scale)));
}

static bool tensor_unscale(tensor_scaler_body *scaler, tensor_optim_body *optim) {
    if (!scaler || !optim) return false;
    if (scaler->disabled) return true;
    if (optim->scaling.round == scaler->round)
        return TENSOR_REFUSE(
            TENSOR_ERROR_ARGUMENT,
            "this optimizer's gradients are unscaled already: call tensor_grad_scaler_update first");
    bool overflowed = false, was_enabled = tensor_set_grad_enabled(false);
    bool divided = tensor_divide_gradients(optim, scaler->scaling.scale, &overflowed);
    tensor_set_grad_enabled(was_enabled);
    if (!divided) return false;
    optim->scaling.round = scaler->round;
    optim->scaling.overflowed = overflowed;
    optim->scaling.stepped = false;
    scaler->unscaled = true;
    scaler->overflowed |= overflowed;
    return true;
}

bool tensor_grad_scaler_unscale(tensor_grad_scaler *scaler, tensor_optim *optim) {
    return TENSOR_CALL_BOOL(tensor_unscale(tensor_scaler_open(scaler), tensor_optim_open(optim)));
}

static bool tensor_step_if_finite(tensor_scaler_body *scaler, tensor_optim *handle) {
    tensor_optim_body *optim = scaler ? tensor_optim_open(handle) : NULL;
    if (!optim) return false;
    if (scaler->disabled) return tensor_optim_step(handle);
    if (optim->scaling.round != scaler->round && !tensor_unscale(scaler, optim)) return false;
    if (optim->scaling.stepped)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "this optimizer has had its step: call tensor_grad_scaler_update first");
    optim->scaling.stepped = optim->scaling.overflowed || tensor_optim_step(handle);
    return optim->scaling.stepped;
}

bool tensor_grad_scaler_step(tensor_grad_scaler *scaler, tensor_optim *optim) {
    return TENSOR_CALL_BOOL(tensor_step_if_finite(tensor_scaler_open(scaler), optim));
}

/* The scale stays a normal float32. At 0 or infinity, no later step could be taken. */
static bool tensor_update_scale(tensor_scaler_body *scaler) {
    if (!scaler || scaler->disabled) return scaler != NULL;
    if (!scaler->unscaled)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "no gradients have been looked at: call tensor_grad_scaler_step first");
    tensor_scaling *scaling = &scaler->scaling;
    if (scaler->overflowed || scaling->growth_tracker >= scaling->growth_interval - 1) {
        double scale =
            scaling->scale * (scaler->overflowed ? scaling->backoff_factor : scaling->growth_factor);
        if (scale >= FLT_MIN && scale <= FLT_MAX) scaling->scale = (float)scale;
        scaling->growth_tracker = 0;
    } else {
        scaling->growth_tracker++;
    }
    tensor_begin_scaling_round(scaler);
    return true;
}

bool tensor_grad_scaler_update(tensor_grad_scaler *scaler) {
    return TENSOR_CALL_BOOL(tensor_update_scale(tensor_scaler_open(scaler)));
}

/* ---- State ---- */

static tensor_dict *tensor_save_scaler(const tensor_scaler_body *scaler) {
    tensor_dict *state = scaler ? tensor_begin_state(TENSOR_SCALER_STATE) : NULL;
    bool saved = state && tensor_put_real(state, "scale", scaler->scaling.scale) &&
                 tensor_put_real(state, "growth_factor", scaler->scaling.growth_factor) &&
                 tensor_put_real(state, "backoff_factor", scaler->scaling.backoff_factor) &&
                 tensor_put_count(state, "growth_interval", scaler->scaling.growth_interval) &&
                 tensor_put_count(state, "growth_tracker", scaler->scaling.growth_tracker);
    return saved ? state : NULL;
}

tensor_dict *tensor_grad_scaler_state_dict(const tensor_grad_scaler *scaler) {
    return TENSOR_CALL_AS(tensor_dict, tensor_save_scaler(tensor_scaler_open(scaler)));
}

static bool tensor_load_scaler(tensor_scaler_body *scaler, const tensor_dict *state) {
    tensor_state_reader reader;
    tensor_scaling scaling = TENSOR_ZEROED;
    return scaler && tensor_begin_reading(&reader, state, TENSOR_SCALER_STATE) &&
           tensor_take_real(&reader, "scale", &scaling.scale) &&
           tensor_take_real(&reader, "growth_factor", &scaling.growth_factor) &&
           tensor_take_real(&reader, "backoff_factor", &scaling.backoff_factor) &&
           tensor_take_count(&reader, "growth_interval", &scaling.growth_interval) &&
           tensor_take_count(&reader, "growth_tracker", &scaling.growth_tracker) &&
           tensor_finish_reading(&reader) && tensor_adopt_scaling(scaler, &scaling);
}

bool tensor_grad_scaler_load_state_dict(tensor_grad_scaler *scaler, const tensor_dict *state) {
    return TENSOR_CALL_BOOL(tensor_load_scaler(tensor_scaler_open(scaler), state));
}
