/* The user's own differentiable functions. */
#include "ops/api/function.h"
#include "base/memory.h"
#include "ops/api/creation.h"
#include "ops/record.h"
#include "ops/view_history.h"

struct tensor_context {
    const tensor_step *step; /* NULL in a forward */
    const bool *needed;
    size_t input_count;
    tensor_t **saved; /* in a forward: each is held */
    size_t saved_count;
};

typedef struct {
    tensor_dims shape;
    tensor_options options;
} tensor_output_form;

/* The node's state: this, and then the form of each output. */
typedef struct {
    tensor_function_fn *backward;
    void *user;
    tensor_destroy_fn *destroy;
    int64_t output_count;
    char name[64];
} tensor_function_state;

/* ---- The context ---- */

static void tensor_context_forget_saved(tensor_context *context) {
    for (size_t index = 0; index < context->saved_count; index++)
        tensor_drop(context->saved[index]);
    tensor_deallocate(context->saved, context->saved_count * sizeof(tensor_t *));
}

static bool tensor_all_valid_or_none(tensor_list tensors) {
    if (tensors.count > 0 && !tensors.at) return tensor_all_valid(tensors);
    for (size_t index = 0; index < tensors.count; index++)
        if (tensors.at[index] != TENSOR_NONE && !tensor_valid(tensors.at[index])) return false;
    return true;
}

static bool tensor_context_save(tensor_context *context, tensor_list tensors) {
    if (!TENSOR_REQUIRE(context && !context->step, TENSOR_ERROR_ARGUMENT,
                        "only a forward can save tensors") ||
        !tensor_all_valid_or_none(tensors))
        return false;
    tensor_t **saved = (tensor_t **)tensor_allocate(tensors.count * sizeof(tensor_t *));
    if (!saved) return false;
    for (size_t index = 0; index < tensors.count; index++)
        saved[index] = (tensor_t *)tensor_hold(tensors.at[index]);
    tensor_context_forget_saved(context);
    context->saved = saved;
    context->saved_count = tensors.count;
    return true;
}

bool tensor_context_save_for_backward(tensor_context *context, tensor_list tensors) {
    return TENSOR_CALL_BOOL(tensor_context_save(context, tensors));
}

static tensor_t *tensor_context_unpack(const tensor_context *context, int index) {
    if (!context || !context->step)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "only a backward can read saved tensors");
    const tensor_node *node = context->step->node;
    if (index < 0 || index >= node->saved_count)
        return TENSOR_FAIL(TENSOR_ERROR_INDEX, "%s saved %d tensors, so there is none at %d", node->name,
                           node->saved_count, index);
    return tensor_saved(context->step, index);
}

tensor_t *tensor_context_saved_tensor(const tensor_context *context, int index) {
    return TENSOR_CALL(tensor_context_unpack(context, index));
}

bool tensor_context_needs_input_grad(const tensor_context *context, int index) {
    return TENSOR_CALL_BOOL(TENSOR_REQUIRE(context && index >= 0 && (size_t)index < context->input_count,
                                           TENSOR_ERROR_INDEX, "the function has no input %d", index) &&
                            context->needed[index]);
}

/* ---- Forward and backward ---- */

/* Runs either callback, and moves its results out of its scope. */
static bool tensor_run_function(tensor_function_fn *function, const tensor_function_state *state,
                                tensor_context *context, tensor_t *const *arguments, tensor_t **results,
                                size_t count) {
    tensor_callback callback = tensor_callback_begin();
    bool done = function(context, arguments, results, state->user);
    for (size_t index = 0; index < count; index++) {
        done = done && results[index];
        results[index] = (tensor_t *)tensor_hold(done ? results[index] : NULL);
    }
    tensor_callback_end(callback, done ? TENSOR_NONE : NULL, state->name);
    for (size_t index = 0; index < count; index++) {
        tensor_t *held = results[index];
        results[index] = tensor_same(held);
        done = done && results[index];
        tensor_drop(held);
    }
    return done;
}

static bool tensor_check_input_gradient(const tensor_step *step, int input) {
    const tensor_t *grad = step->results[input];
    if (!step->needed[input] || grad == TENSOR_NONE) return true;
    if (!tensor_valid(grad)) return false;
    const tensor_dims *shape = &step->inputs[input].shape;
    const tensor_dims *given = &tensor_array_of(grad)->shape;
    bool sums_to_it = given->count >= shape->count;
    for (int back = 1; sums_to_it && back <= shape->count; back++)
        sums_to_it = shape->at[shape->count - back] == 1 ||
                     shape->at[shape->count - back] == given->at[given->count - back];
    return TENSOR_REQUIRE(sums_to_it, TENSOR_ERROR_SHAPE,
                          "%s gave a gradient of shape %s for input %d, of shape %s", step->node->name,
                          tensor_dims_text(given), input, tensor_dims_text(shape));
}

static tensor_t *tensor_function_backward(const tensor_step *step, int input) {
    const tensor_function_state *state = (const tensor_function_state *)step->state;
    const tensor_output_form *forms = (const tensor_output_form *)(state + 1);
    if (!state->backward) return TENSOR_FAIL(TENSOR_ERROR_AUTOGRAD, "%s has no backward", state->name);
    tensor_t **grads = (tensor_t **)tensor_scratch(step->output_count, sizeof(tensor_t *));
    if (!grads) return NULL;
    for (int output = 0; output < step->output_count; output++) {
        bool is_missing = step->grads[output] == TENSOR_NONE;
        grads[output] =
            is_missing ? tensor_zeros(forms[output].shape, forms[output].options) : step->grads[output];
        if (!grads[output]) return NULL;
    }
    for (int index = 0; index < step->input_count; index++)
        step->results[index] = TENSOR_NONE;
    tensor_context context = {step, step->needed, (size_t)step->input_count, NULL, 0};
    if (!tensor_run_function(state->backward, state, &context, grads, step->results, context.input_count))
        return NULL;
    for (int index = 0; index < step->input_count; index++)
        if (!tensor_check_input_gradient(step, index)) return NULL;
    return step->results[input];
}

/* The sum of the versions of the inputs that need gradients, which any write to one of them raises. */
static uint64_t tensor_input_versions(tensor_list inputs, const bool *needed) {
    uint64_t sum = 0;
    for (size_t index = 0; index < inputs.count; index++)
        if (needed[index]) sum += tensor_body_of(inputs.at[index])->storage->version;
    return sum;
}

/* The first of `others`, bar the one at `skipped`, that has the memory of `t`. */
static const tensor_t *tensor_first_alias(const tensor_t *t, tensor_list others, size_t skipped) {
    for (size_t index = 0; index < others.count; index++)
        if (index != skipped && others.at[index] != TENSOR_NONE && tensor_is_alias_of(t, others.at[index]))
            return others.at[index];
    return NULL;
}

/* The forward may return any tensor at all, so the history goes to a new one over the same memory. If that is
 * an input's or another output's, a write to it would bypass the function's backward. */
static tensor_t *tensor_function_output(tensor_list outputs, size_t output, tensor_list inputs) {
    const tensor_t *returned = outputs.at[output], *base = tensor_first_alias(returned, inputs, SIZE_MAX);
    if (!base) {
        base = tensor_detach(returned);
        if (!base || !tensor_first_alias(returned, outputs, output)) return (tensor_t *)base;
    }
    tensor_t *view = tensor_new_view(base, tensor_array_of(returned));
    if (view) tensor_body_of(view)->history.view_origin = TENSOR_VIEW_OPAQUE;
    return view;
}

static void tensor_function_state_destroy(void *state) {
    const tensor_function_state *self = (const tensor_function_state *)state;
    if (self->destroy) self->destroy(self->user);
}

static bool tensor_record_function(tensor_function_state *state, const tensor_context *context,
                                   tensor_list inputs, tensor_t **outputs) {
    tensor_output_form *forms = (tensor_output_form *)(state + 1);
    tensor_list results = {(size_t)state->output_count, outputs};
    tensor_t **saved = (tensor_t **)tensor_scratch((int64_t)context->saved_count, sizeof(tensor_t *));
    if (!saved) return false;
    for (size_t index = 0; index < context->saved_count; index++)
        saved[index] = context->saved[index];
    for (size_t output = 0; output < results.count; output++) {
        const tensor_t *returned = outputs[output];
        outputs[output] = tensor_function_output(results, output, inputs);
        if (!outputs[output]) return false;
        forms[output].shape = tensor_shape(returned);
        forms[output].options = tensor_options_of(returned);
        for (size_t index = 0; index < context->saved_count && !tensor_requires_grad(returned); index++)
            if (tensor_is_same(saved[index], returned)) saved[index] = outputs[output];
    }
    tensor_list saved_list = {context->saved_count, saved};
    tensor_node *node = tensor_build_node(results, tensor_function_backward, inputs, saved_list, state,
                                          sizeof *state + results.count * sizeof *forms);
    if (!node) return false;
    node->name = ((tensor_function_state *)node->state)->name;
    node->destroy_state = tensor_function_state_destroy;
    tensor_adopt_results(node, results);
    return true;
}

static tensor_t **tensor_run_forward(tensor_function_fn *forward, tensor_function_state *state,
                                     tensor_context *context, tensor_list inputs) {
    tensor_t **outputs = (tensor_t **)tensor_scratch(state->output_count, sizeof(tensor_t *));
    bool *needed = (bool *)tensor_scratch((int64_t)inputs.count, sizeof(bool));
    if (!outputs || !needed) return NULL;
    tensor_list results = {(size_t)state->output_count, outputs};
    memset(outputs, 0, results.count * sizeof(tensor_t *));
    for (size_t index = 0; index < inputs.count; index++)
        needed[index] = tensor_is_recording(TENSOR_LIST(inputs.at[index]));
    context->needed = needed;

    uint64_t versions = tensor_input_versions(inputs, needed);
    bool was_enabled = tensor_set_grad_enabled(false);
    bool done = tensor_run_function(forward, state, context, inputs.at, outputs, results.count);
    tensor_set_grad_enabled(was_enabled);
    if (!done || !tensor_all_valid(results) ||
        !TENSOR_REQUIRE(tensor_input_versions(inputs, needed) == versions, TENSOR_ERROR_AUTOGRAD,
                        "%s changed an input that requires gradients in place: change a tensor_clone",
                        state->name))
        return NULL;
    if (tensor_is_recording(inputs))
        return tensor_record_function(state, context, inputs, outputs) ? outputs : NULL;
    tensor_function_state_destroy(state);
    return outputs;
}

static tensor_function_state *tensor_new_function_state(const tensor_function *function, void *user,
                                                        tensor_destroy_fn *destroy) {
    int64_t outputs = tensor_greater(function->outputs, 1);
    tensor_function_state *state = (tensor_function_state *)tensor_scratch(
        (int64_t)sizeof *state + outputs * (int64_t)sizeof(tensor_output_form), 1);
    if (!state) return NULL;
    state->backward = function->backward;
    state->user = user;
    state->destroy = destroy;
    state->output_count = outputs;
    (void)snprintf(state->name, sizeof state->name, "%s", function->name ? function->name : "the function");
    return state;
}

bool tensor_function_apply(const tensor_function *function, tensor_list inputs, tensor_t **outputs,
                           void *user, tensor_destroy_fn *destroy) {
    tensor_enter(__func__);
    if (!TENSOR_REQUIRE(function && function->forward && function->outputs >= 0 && outputs,
                        TENSOR_ERROR_ARGUMENT,
                        "it takes a function with a forward, and an array for its outputs") ||
        !tensor_all_valid_or_none(inputs))
        return tensor_leave_bool(false);
    tensor_function_state *state = tensor_new_function_state(function, user, destroy);
    if (!state) return tensor_leave_bool(false);
    tensor_context context = {NULL, NULL, inputs.count, NULL, 0};
    tensor_t **made = tensor_run_forward(function->forward, state, &context, inputs);
    tensor_context_forget_saved(&context);
    return tensor_leave_into(outputs, made, (size_t)state->output_count);
}
