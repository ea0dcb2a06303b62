/* Optimizers: making one, and its settings. */
#include "optim/optim.h"
#include "autograd/api/mode.h"

static const char *const tensor_hyper_names[TENSOR_HYPER_COUNT] = {
    "TENSOR_LR", "TENSOR_MOMENTUM", "TENSOR_WEIGHT_DECAY", "TENSOR_BETA1", "TENSOR_BETA2", "TENSOR_EPS"};

/* By tensor_optim_method. A negative default marks a setting that the method lacks. */
static const struct {
    const char *name;
    double defaults[TENSOR_HYPER_COUNT];
} tensor_optim_methods[] = {
    {"SGD", {0, 0, 0, -1, -1, -1}},
    {"Adam", {0, -1, 0, 0.9, 0.999, 1e-8}},
    {"AdamW", {0, -1, 0.01, 0.9, 0.999, 1e-8}},
};

static void tensor_optim_destroy(tensor_counted *self) {
    const tensor_optim_body *optim = (tensor_optim_body *)self;
    for (size_t i = 0; i < optim->count; i++) {
        tensor_drop(optim->slots[i].parameter);
        for (int moment = 0; moment < TENSOR_MAX_MOMENTS; moment++)
            tensor_drop(optim->slots[i].moments[moment]);
    }
}

static const tensor_kind tensor_optim_kind = {"optimizer", tensor_optim_destroy};

tensor_optim_body *tensor_optim_open(const tensor_optim *optim) {
    return (tensor_optim_body *)tensor_object_of(optim, &tensor_optim_kind);
}

static bool tensor_add_trainable(tensor_table *found, const tensor_t *t, const char *name) {
    if (!t) return false;
    if (!tensor_is_leaf(t))
        return TENSOR_REFUSE(
            TENSOR_ERROR_AUTOGRAD,
            "\"%.200s\" was made by %s, so it gets no gradient: pass the leaf that it came from", name,
            tensor_grad_fn_name(t));
    return !tensor_is_floating_point(t) || tensor_table_add_object(found, t, TENSOR_ROLE_PARAMETER);
}

const tensor_table *tensor_trainable_tensors(const tensor_dict *dict) {
    const tensor_table *given = tensor_dict_table(dict);
    tensor_table *found = given ? tensor_dict_table(tensor_dict_new()) : NULL;
    for (size_t i = 0; found && i < given->count; i++) {
        const char *name = given->entries[i].key;
        int64_t length = given->entries[i].role & TENSOR_BUFFER_ROLES ? 0 : tensor_dict_length(dict, name);
        for (int64_t index = 0; index < length; index++)
            if (!tensor_add_trainable(found, tensor_dict_get_at(dict, name, index), name)) return NULL;
    }
    return found;
}

static bool tensor_check_hyper(const tensor_optim_body *optim, tensor_hyper which) {
    return optim &&
           TENSOR_REQUIRE((unsigned)which < TENSOR_HYPER_COUNT, TENSOR_ERROR_ARGUMENT,
                          "%d is no tensor_hyper", (int)which) &&
           TENSOR_REQUIRE(optim->hypers[which] >= 0, TENSOR_ERROR_ARGUMENT, "%s has no %s",
                          tensor_optim_methods[optim->method].name, tensor_hyper_names[which]);
}

static bool tensor_set_hyper(tensor_optim_body *optim, tensor_hyper which, double value) {
    if (!tensor_check_hyper(optim, which)) return false;
    bool is_beta = which == TENSOR_BETA1 || which == TENSOR_BETA2;
    if (!(value >= 0 && value < (is_beta ? 1 : HUGE_VAL)))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "%s must be at least 0 and %s, not %g",
                             tensor_hyper_names[which], is_beta ? "below 1" : "finite", value);
    optim->hypers[which] = value;
    return true;
}

static void *tensor_optim_make(tensor_optim_method method, const tensor_dict *parameters, double lr) {
    const tensor_table *tensors = tensor_trainable_tensors(parameters);
    if (!tensors || !TENSOR_REQUIRE(tensor_dict_count(parameters) > 0, TENSOR_ERROR_ARGUMENT,
                                    "there are no parameters: register them before making the optimizer"))
        return NULL;
    tensor_optim_body *optim = (tensor_optim_body *)tensor_object_new(
        &tensor_optim_kind, sizeof(tensor_optim_body) + tensors->count * sizeof(tensor_optim_slot));
    if (!optim) return NULL;
    optim->method = method;
    memcpy(optim->hypers, tensor_optim_methods[method].defaults, sizeof optim->hypers);
    optim->slots = (tensor_optim_slot *)(optim + 1);
    optim->count = tensors->count;
    for (size_t i = 0; i < tensors->count; i++)
        optim->slots[i].parameter = (tensor_t *)tensor_hold(tensors->entries[i].value);
    return tensor_set_hyper(optim, TENSOR_LR, lr) ? tensor_first_handle(optim) : NULL;
}

tensor_optim *tensor_optim_sgd(const tensor_dict *parameters, double lr) {
    return TENSOR_CALL_AS(tensor_optim, tensor_optim_make(TENSOR_OPTIM_SGD, parameters, lr));
}

tensor_optim *tensor_optim_adam(const tensor_dict *parameters, double lr) {
    return TENSOR_CALL_AS(tensor_optim, tensor_optim_make(TENSOR_OPTIM_ADAM, parameters, lr));
}

tensor_optim *tensor_optim_adamw(const tensor_dict *parameters, double lr) {
    return TENSOR_CALL_AS(tensor_optim, tensor_optim_make(TENSOR_OPTIM_ADAMW, parameters, lr));
}

bool tensor_optim_set(tensor_optim *optim, tensor_hyper which, double value) {
    return TENSOR_CALL_BOOL(tensor_set_hyper(tensor_optim_open(optim), which, value));
}

static double tensor_get_hyper(const tensor_optim_body *optim, tensor_hyper which) {
    return tensor_check_hyper(optim, which) ? optim->hypers[which] : (double)NAN;
}

double tensor_optim_get(const tensor_optim *optim, tensor_hyper which) {
    return TENSOR_CALL_DOUBLE(tensor_get_hyper(tensor_optim_open(optim), which));
}

static bool tensor_clear_optim_grads(const tensor_optim_body *optim) {
    for (size_t i = 0; optim && i < optim->count; i++)
        if (!tensor_set_grad(optim->slots[i].parameter, TENSOR_NONE)) return false;
    return optim != NULL;
}

bool tensor_optim_zero_grad(tensor_optim *optim) {
    return TENSOR_CALL_BOOL(tensor_clear_optim_grads(tensor_optim_open(optim)));
}
