/* A callback of each type. Each does the least that its contract asks, or else fails as it may. */
#include "budget.h"
#include "makers.h"
#include "objects.h"

#include <math.h>
#include <string.h>

int destroy_count;

/* Of the callbacks of one call, the last decides for all. */
static bool callbacks_fail;

static void *unless_failing(void *result) {
    return callbacks_fail ? NULL : result;
}

static void count_destruction(void *user) {
    (void)user;
    destroy_count++;
}

static void hear_error(tensor_status status, const char *message, void *user) {
    (void)status, (void)message, (void)user;
}

static tensor_t *hook_gradient(const tensor_t *grad, void *user) {
    (void)user;
    return unless_failing(tensor_neg(grad));
}

static tensor_t *forward(tensor_module *self, const tensor_t *input, void *user) {
    (void)self;
    return hook_gradient(input, user);
}

static tensor_t *hook_output(tensor_module *m, const tensor_t *input, const tensor_t *output, void *user) {
    (void)input;
    return forward(m, output, user);
}

static bool visit(tensor_module *m, void *user) {
    (void)user;
    return unless_failing(m) != NULL;
}

/* A forward with one output. As a backward, it leaves all but the first gradient out. */
static bool give_ones(tensor_context *context, tensor_t *const *arguments, tensor_t **results, void *user) {
    (void)context, (void)arguments, (void)user;
    results[0] = tensor_ones(TENSOR_DIMS(2, 2), TENSOR_FLOAT32);
    return unless_failing(results[0]) != NULL;
}

static void clear_floats(float *result, const float *const *inputs, int64_t count, void *user) {
    (void)inputs, (void)user;
    memset(result, 0, (size_t)count * sizeof *result);
}

static void clear_doubles(double *result, const double *const *inputs, int64_t count, void *user) {
    (void)inputs, (void)user;
    memset(result, 0, (size_t)count * sizeof *result);
}

static void clear_integers(int64_t *result, const int64_t *const *inputs, int64_t count, void *user) {
    (void)inputs, (void)user;
    memset(result, 0, (size_t)count * sizeof *result);
}

static tensor_t *derive(const tensor_t *grad, tensor_list inputs, int input, void *user) {
    (void)inputs, (void)input;
    return hook_gradient(grad, user);
}

static double lr_factor(int64_t epoch, void *user) {
    (void)epoch, (void)user;
    return callbacks_fail ? NAN : 0.5;
}

static tensor_dict *get_item(int64_t index, void *user) {
    (void)user;
    tensor_dict *sample = tensor_dict_new();
    return tensor_dict_set(sample, "index", tensor_scalar_int(index)) ? unless_failing(sample) : NULL;
}

static tensor_dict *transform(tensor_dict *sample, void *user) {
    (void)user;
    return unless_failing(sample);
}

static tensor_dict *collate(tensor_dict *const *samples, int64_t count, void *user) {
    return transform(samples[count - 1], user);
}

static tensor_t *sample_two(int64_t epoch, void *user) {
    (void)epoch, (void)user;
    return unless_failing(tensor_literal("[1, 0]", TENSOR_INT64));
}

static tensor_t *decode(const char *path, void *user) {
    return unless_failing(decode_blank(path, user));
}

static bool fill_nothing(struct tensor_backend *backend, const struct tensor_host *host) {
    (void)backend, (void)host;
    return !callbacks_fail;
}

typedef void any_fn(void);

static any_fn *callback_for(const char *type) {
    const struct {
        const char *type;
        any_fn *function;
    } callbacks[] = {
        {"tensor_destroy_fn *", (any_fn *)count_destruction},
        {"handler_fn *", (any_fn *)hear_error},
        {"allocate_fn *", (any_fn *)budget_allocator().allocate},
        {"deallocate_fn *", (any_fn *)budget_allocator().deallocate},
        {"tensor_hook_fn *", (any_fn *)hook_gradient},
        {"tensor_forward_fn *", (any_fn *)forward},
        {"tensor_forward_pre_hook_fn *", (any_fn *)forward},
        {"tensor_forward_hook_fn *", (any_fn *)hook_output},
        {"tensor_apply_fn *", (any_fn *)visit},
        {"tensor_function_fn *", (any_fn *)give_ones},
        {"float32_fn *", (any_fn *)clear_floats},
        {"float64_fn *", (any_fn *)clear_doubles},
        {"int64_fn *", (any_fn *)clear_integers},
        {"backward_fn *", (any_fn *)derive},
        {"tensor_lr_factor_fn *", (any_fn *)lr_factor},
        {"tensor_get_item_fn *", (any_fn *)get_item},
        {"tensor_transform_fn *", (any_fn *)transform},
        {"tensor_collate_fn *", (any_fn *)collate},
        {"tensor_sampler_fn *", (any_fn *)sample_two},
        {"tensor_decode_fn *", (any_fn *)decode},
        {"tensor_backend_fill_fn *", (any_fn *)fill_nothing},
    };
    size_t row = 0;
    while (!is_type(callbacks[row].type, type))
        row++;
    return callbacks[row].function;
}

value make_callback(const recipe *from, const slot *place, const value *before) {
    (void)before;
    const char *word = from->words[MAIN_WORD];
    any_fn *function = word_is(word, "NULL") ? NULL : callback_for(place->type);
    if (function != (any_fn *)count_destruction && function) callbacks_fail = word_is(word, "failing");
    return (value){.function = function};
}
