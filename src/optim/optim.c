/* Optimizers: making one, its groups and their settings. */
#include "optim/optim.h"
#include "autograd/api/mode.h"

typedef enum { TENSOR_HYPER_AMOUNT, TENSOR_HYPER_FRACTION, TENSOR_HYPER_SWITCH } tensor_hyper_range;

static const struct {
    const char *name, *key;
    tensor_hyper_range range;
    double initial;
} tensor_hypers[TENSOR_HYPER_COUNT] = {
    {"TENSOR_LR", "lr", TENSOR_HYPER_AMOUNT, 0},
    {"TENSOR_MOMENTUM", "momentum", TENSOR_HYPER_AMOUNT, 0},
    {"TENSOR_WEIGHT_DECAY", "weight_decay", TENSOR_HYPER_AMOUNT, 0},
    {"TENSOR_BETA1", "beta1", TENSOR_HYPER_FRACTION, 0.9},
    {"TENSOR_BETA2", "beta2", TENSOR_HYPER_FRACTION, 0.999},
    {"TENSOR_EPS", "eps", TENSOR_HYPER_AMOUNT, 1e-8},
    {"TENSOR_DAMPENING", "dampening", TENSOR_HYPER_AMOUNT, 0},
    {"TENSOR_ALPHA", "alpha", TENSOR_HYPER_AMOUNT, 0.99},
    {"TENSOR_NESTEROV", "nesterov", TENSOR_HYPER_SWITCH, 0},
    {"TENSOR_AMSGRAD", "amsgrad", TENSOR_HYPER_SWITCH, 0},
    {"TENSOR_CENTERED", "centered", TENSOR_HYPER_SWITCH, 0},
    {"TENSOR_MAXIMIZE", "maximize", TENSOR_HYPER_SWITCH, 0},
};

#define TENSOR_ADAMW_WEIGHT_DECAY 0.01

enum {
    TENSOR_COMMON_HYPERS = 1 << TENSOR_LR | 1 << TENSOR_WEIGHT_DECAY | 1 << TENSOR_MAXIMIZE,
    TENSOR_SGD_HYPERS =
        TENSOR_COMMON_HYPERS | 1 << TENSOR_MOMENTUM | 1 << TENSOR_DAMPENING | 1 << TENSOR_NESTEROV,
    TENSOR_ADAM_HYPERS =
        TENSOR_COMMON_HYPERS | 1 << TENSOR_BETA1 | 1 << TENSOR_BETA2 | 1 << TENSOR_EPS | 1 << TENSOR_AMSGRAD,
    TENSOR_RMSPROP_HYPERS = TENSOR_COMMON_HYPERS | 1 << TENSOR_MOMENTUM | 1 << TENSOR_ALPHA |
                            1 << TENSOR_EPS | 1 << TENSOR_CENTERED
};

static const tensor_optim_method tensor_sgd_method = {
    "SGD", TENSOR_UPDATE_SGD, false, TENSOR_SGD_HYPERS, {NULL, NULL, NULL, "momentum_buffer"}};
static const tensor_optim_method tensor_adam_method = {
    "Adam", TENSOR_UPDATE_ADAM, false, TENSOR_ADAM_HYPERS, {"exp_avg", "exp_avg_sq", "max_exp_avg_sq", NULL}};
static const tensor_optim_method tensor_adamw_method = {
    "AdamW", TENSOR_UPDATE_ADAM, true, TENSOR_ADAM_HYPERS, {"exp_avg", "exp_avg_sq", "max_exp_avg_sq", NULL}};
static const tensor_optim_method tensor_rmsprop_method = {
    "RMSprop",
    TENSOR_UPDATE_RMSPROP,
    false,
    TENSOR_RMSPROP_HYPERS,
    {"grad_avg", "square_avg", NULL, "momentum_buffer"}};

static void tensor_optim_group_destroy(tensor_counted *self) {
    const tensor_optim_group *group = (tensor_optim_group *)self;
    for (size_t i = 0; i < group->count; i++) {
        tensor_drop(group->slots[i].parameter);
        for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
            tensor_drop(group->slots[i].moments[moment]);
    }
}

static void tensor_optim_destroy(tensor_counted *self) {
    tensor_table_free(&((tensor_optim_body *)self)->groups);
}

static const tensor_kind tensor_optim_group_kind = {"parameter group", tensor_optim_group_destroy};
static const tensor_kind tensor_optim_kind = {"optimizer", tensor_optim_destroy};

tensor_optim_body *tensor_optim_open(const tensor_optim *optim) {
    return (tensor_optim_body *)tensor_object_of(optim, &tensor_optim_kind);
}

/* ---- Groups ---- */

static bool tensor_add_trainable(tensor_table *found, const tensor_t *t, const char *name) {
    if (!t) return false;
    if (!tensor_is_leaf(t))
        return TENSOR_REFUSE(
            TENSOR_ERROR_AUTOGRAD,
            "\"%.200s\" was made by %s, so it gets no gradient: pass the leaf that it came from", name,
            tensor_grad_fn_name(t));
    return !tensor_is_floating_point(t) || tensor_table_add_object(found, t, TENSOR_ROLE_PARAMETER);
}

/* Either kind would get no gradient, and the training would do nothing without a word. */
static bool tensor_check_trainable_role(const tensor_entry *entry) {
    return TENSOR_REQUIRE(!(entry->role & (TENSOR_BUFFER_ROLES | TENSOR_ROLE_STATE)), TENSOR_ERROR_ARGUMENT,
                          "\"%.200s\" is %s, which does not train: pass tensor_module_parameters", entry->key,
                          entry->role == TENSOR_ROLE_STATE ? "from a state dict" : "a buffer");
}

const tensor_table *tensor_trainable_tensors(const tensor_dict *dict) {
    const tensor_table *given = tensor_dict_table(dict);
    tensor_table *found = given ? tensor_dict_table(tensor_dict_new()) : NULL;
    for (size_t i = 0; found && i < given->count; i++) {
        const char *name = given->entries[i].key;
        if (!tensor_check_trainable_role(&given->entries[i])) return NULL;
        int64_t length = tensor_dict_length(dict, name);
        for (int64_t index = 0; index < length; index++)
            if (!tensor_add_trainable(found, tensor_dict_get_at(dict, name, index), name)) return NULL;
    }
    return found;
}

static bool tensor_check_ungrouped(const tensor_optim_body *optim, const tensor_table *tensors) {
    for (size_t number = 0; number < optim->groups.count; number++) {
        const tensor_optim_group *group = tensor_optim_group_at(optim, number);
        for (size_t i = 0; i < group->count; i++)
            if (tensor_table_has_object(tensors, group->slots[i].parameter))
                return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                                     "one of these, of shape %s, is already parameter %zu of group %zu",
                                     tensor_shape_text(group->slots[i].parameter), i, number);
    }
    return true;
}

static int64_t tensor_add_group(tensor_optim_body *optim, const tensor_dict *parameters) {
    const tensor_table *tensors = optim ? tensor_trainable_tensors(parameters) : NULL;
    if (!tensors || !tensor_check_ungrouped(optim, tensors)) return -1;
    tensor_optim_group *group = (tensor_optim_group *)tensor_object_new(
        &tensor_optim_group_kind, sizeof(tensor_optim_group) + tensors->count * sizeof(tensor_optim_slot));
    if (!group) return -1;
    memcpy(group->hypers, optim->defaults, sizeof group->hypers);
    group->slots = (tensor_optim_slot *)(group + 1);
    group->count = tensors->count;
    for (size_t i = 0; i < tensors->count; i++)
        group->slots[i].parameter = (tensor_t *)tensor_hold(tensors->entries[i].value);
    if (!tensor_table_add_object(&optim->groups, tensor_first_handle(group), TENSOR_ROLE_PLAIN)) return -1;
    optim->parameter_count += group->count;
    return (int64_t)optim->groups.count - 1;
}

int64_t tensor_optim_add_param_group(tensor_optim *optim, const tensor_dict *parameters) {
    return TENSOR_CALL_INT(tensor_add_group(tensor_optim_open(optim), parameters));
}

static int64_t tensor_count_groups(const tensor_optim_body *optim) {
    return optim ? (int64_t)optim->groups.count : -1;
}

int64_t tensor_optim_group_count(const tensor_optim *optim) {
    return TENSOR_CALL_INT(tensor_count_groups(tensor_optim_open(optim)));
}

static bool tensor_clear_optim_grads(const tensor_optim_body *optim) {
    for (size_t number = 0; optim && number < optim->groups.count; number++) {
        const tensor_optim_group *group = tensor_optim_group_at(optim, number);
        for (size_t i = 0; i < group->count; i++)
            if (!tensor_set_grad(group->slots[i].parameter, TENSOR_NONE)) return false;
    }
    return optim != NULL;
}

bool tensor_optim_zero_grad(tensor_optim *optim) {
    return TENSOR_CALL_BOOL(tensor_clear_optim_grads(tensor_optim_open(optim)));
}

/* ---- Settings ---- */

const char *tensor_hyper_key(tensor_hyper which) {
    return tensor_hypers[which].key;
}

bool tensor_check_hyper_value(tensor_hyper which, double value, const char *name) {
    tensor_hyper_range range = tensor_hypers[which].range;
    if (range == TENSOR_HYPER_SWITCH)
        return TENSOR_REQUIRE(value == 0 || value == 1, TENSOR_ERROR_ARGUMENT,
                              "%s must be true or false, not %g", name, value);
    bool is_fraction = range == TENSOR_HYPER_FRACTION;
    return TENSOR_REQUIRE(value >= 0 && value < (is_fraction ? 1 : HUGE_VAL), TENSOR_ERROR_ARGUMENT,
                          "%s must be at least 0 and %s, not %g", name, is_fraction ? "below 1" : "finite",
                          value);
}

/* Where a group keeps a setting; NULL, with an error, if there is no such group or setting. */
static double *tensor_find_hyper(const tensor_optim_body *optim, int64_t group, tensor_hyper which) {
    bool exists = optim &&
                  TENSOR_REQUIRE((unsigned)which < TENSOR_HYPER_COUNT, TENSOR_ERROR_ARGUMENT,
                                 "%d is no tensor_hyper", (int)which) &&
                  TENSOR_REQUIRE(optim->method->hypers >> which & 1, TENSOR_ERROR_ARGUMENT, "%s has no %s",
                                 optim->method->name, tensor_hypers[which].name) &&
                  TENSOR_REQUIRE((uint64_t)group < optim->groups.count, TENSOR_ERROR_INDEX,
                                 "there is no group %" PRId64 ": they go from 0 to %zu", group,
                                 optim->groups.count - 1);
    return exists ? &tensor_optim_group_at(optim, (size_t)group)->hypers[which] : NULL;
}

static bool tensor_set_group_hyper(const tensor_optim_body *optim, int64_t group, tensor_hyper which,
                                   double value) {
    double *setting = tensor_find_hyper(optim, group, which);
    if (!setting || !tensor_check_hyper_value(which, value, tensor_hypers[which].name)) return false;
    *setting = value;
    return true;
}

static bool tensor_set_hyper(tensor_optim_body *optim, tensor_hyper which, double value) {
    if (!tensor_set_group_hyper(optim, 0, which, value)) return false;
    for (size_t group = 1; group < optim->groups.count; group++)
        tensor_optim_group_at(optim, group)->hypers[which] = value;
    optim->defaults[which] = value;
    return true;
}

static double tensor_get_hyper(const tensor_optim_body *optim, int64_t group, tensor_hyper which) {
    const double *setting = tensor_find_hyper(optim, group, which);
    return setting ? *setting : (double)NAN;
}

bool tensor_optim_set(tensor_optim *optim, tensor_hyper which, double value) {
    return TENSOR_CALL_BOOL(tensor_set_hyper(tensor_optim_open(optim), which, value));
}

double tensor_optim_get(const tensor_optim *optim, tensor_hyper which) {
    return TENSOR_CALL_DOUBLE(tensor_get_hyper(tensor_optim_open(optim), 0, which));
}

bool tensor_optim_group_set(tensor_optim *optim, int64_t group, tensor_hyper which, double value) {
    return TENSOR_CALL_BOOL(tensor_set_group_hyper(tensor_optim_open(optim), group, which, value));
}

double tensor_optim_group_get(const tensor_optim *optim, int64_t group, tensor_hyper which) {
    return TENSOR_CALL_DOUBLE(tensor_get_hyper(tensor_optim_open(optim), group, which));
}

/* ---- Constructors ---- */

static void *tensor_optim_make(const tensor_optim_method *method, const tensor_dict *parameters, double lr) {
    tensor_optim_body *optim =
        (tensor_optim_body *)tensor_object_new(&tensor_optim_kind, sizeof(tensor_optim_body));
    if (!optim) return NULL;
    optim->method = method;
    for (int which = 0; which < TENSOR_HYPER_COUNT; which++)
        if (method->hypers >> which & 1) optim->defaults[which] = tensor_hypers[which].initial;
    if (method->decouples_decay) optim->defaults[TENSOR_WEIGHT_DECAY] = TENSOR_ADAMW_WEIGHT_DECAY;
    bool is_made = tensor_add_group(optim, parameters) == 0 &&
                   TENSOR_REQUIRE(tensor_dict_count(parameters) > 0, TENSOR_ERROR_ARGUMENT,
                                  "there are no parameters: register them before making the optimizer") &&
                   tensor_set_hyper(optim, TENSOR_LR, lr);
    return is_made ? tensor_first_handle(optim) : NULL;
}

tensor_optim *tensor_optim_sgd(const tensor_dict *parameters, double lr) {
    return TENSOR_CALL_AS(tensor_optim, tensor_optim_make(&tensor_sgd_method, parameters, lr));
}

tensor_optim *tensor_optim_adam(const tensor_dict *parameters, double lr) {
    return TENSOR_CALL_AS(tensor_optim, tensor_optim_make(&tensor_adam_method, parameters, lr));
}

tensor_optim *tensor_optim_adamw(const tensor_dict *parameters, double lr) {
    return TENSOR_CALL_AS(tensor_optim, tensor_optim_make(&tensor_adamw_method, parameters, lr));
}

tensor_optim *tensor_optim_rmsprop(const tensor_dict *parameters, double lr) {
    return TENSOR_CALL_AS(tensor_optim, tensor_optim_make(&tensor_rmsprop_method, parameters, lr));
}
