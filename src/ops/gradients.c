/* The calls that start a backward pass or listen to one. */
#include "ops/api/gradients.h"
#include "autograd/engine.h"
#include "autograd/hooks.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/reductions.h"
#include "ops/output.h"
#include "ops/record.h"
#include "ops/view_history.h"

static tensor_t *tensor_fit_gradient(tensor_t *grad, const tensor_edge *edge) {
    if (!tensor_dims_equal(&tensor_array_of(grad)->shape, &edge->shape))
        grad = tensor_sum_to_size(grad, edge->shape);
    if (!grad) return NULL;
    const tensor_body *body = tensor_body_of(grad);
    bool suits = body->array.dtype == edge->dtype && body->array.device == edge->device && !body->is_scalar;
    return suits ? grad : tensor_to(grad, edge->dtype | edge->device);
}

static const tensor_gradient_arithmetic tensor_arithmetic_of_ops = {tensor_add, tensor_add_, tensor_copy_,
                                                                    tensor_fit_gradient};

static bool tensor_check_differentiable(const tensor_t *t, const char *what) {
    return tensor_valid(t) &&
           TENSOR_REQUIRE(
               tensor_requires_grad(t), TENSOR_ERROR_AUTOGRAD,
               "%s does not require gradients: it must be, or be computed with gradients on from, a "
               "tensor that tensor_requires_grad_ was called on",
               what) &&
           tensor_refresh_history(tensor_body_of(t));
}

/* A node with an edge to each tensor, which holds their graphs whatever hooks do to the tensors. */
static tensor_node *tensor_edges_to(tensor_list tensors, const char *what) {
    if (!TENSOR_REQUIRE(tensors.count > 0 && tensors.at, TENSOR_ERROR_ARGUMENT,
                        "%s is needed, but the list is empty", what))
        return NULL;
    for (size_t index = 0; index < tensors.count; index++)
        if (!tensor_check_differentiable(tensors.at[index], what)) return NULL;
    return tensor_build_node(TENSOR_NO_TENSORS, NULL, tensors, TENSOR_NO_TENSORS, TENSOR_NO_STATE);
}

static tensor_t *tensor_seed_for(const tensor_t *output, const tensor_t *gradient) {
    if (gradient == TENSOR_NONE) {
        if (tensor_numel(output) != 1)
            return TENSOR_FAIL(
                TENSOR_ERROR_SHAPE,
                "a tensor of shape %s is not one number: reduce it with tensor_sum or tensor_mean, or "
                "give its gradient to tensor_backward_with",
                tensor_shape_text(output));
        return tensor_fill_new(tensor_new_like(output, tensor_options_of(output)), tensor_int_number(1));
    }
    if (!tensor_valid(gradient)) return NULL;
    if (!tensor_dims_equal(&tensor_array_of(gradient)->shape, &tensor_array_of(output)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the gradient has shape %s but the output %s",
                           tensor_shape_text(gradient), tensor_shape_text(output));
    /* A reference of the pass's own, so that the engine never takes it for a tensor that it may overwrite. */
    return tensor_same(gradient);
}

static tensor_t **tensor_seeds_for(tensor_list outputs, tensor_list gradients) {
    if (!TENSOR_REQUIRE(gradients.count == 0 || (gradients.count == outputs.count && gradients.at),
                        TENSOR_ERROR_ARGUMENT, "give one gradient for each output, or none at all"))
        return NULL;
    tensor_t **seeds = (tensor_t **)tensor_scratch((int64_t)outputs.count, sizeof(tensor_t *));
    for (size_t index = 0; seeds && index < outputs.count; index++) {
        seeds[index] =
            tensor_seed_for(outputs.at[index], gradients.count ? gradients.at[index] : TENSOR_NONE);
        if (!seeds[index]) return NULL;
    }
    return seeds;
}

/* `wanted` and `found` are NULL for a pass that adds to the tensors' own gradients. */
static bool tensor_differentiate(tensor_list outputs, tensor_list gradients,
                                 const tensor_backward_options *options, const tensor_node *wanted,
                                 tensor_t **found) {
    tensor_node *roots = tensor_edges_to(outputs, "an output");
    if (!roots) return false;
    bool create_graph = options && options->create_graph;
    tensor_pass pass = {&tensor_arithmetic_of_ops,
                        roots->inputs,
                        tensor_seeds_for(outputs, gradients),
                        outputs.count,
                        wanted ? wanted->inputs : NULL,
                        found,
                        wanted ? (size_t)wanted->input_count : 0,
                        create_graph || (options && options->retain_graph),
                        create_graph};
    bool done = pass.seeds && tensor_run_pass(&pass);
    tensor_node_drop(roots);
    return done;
}

bool tensor_backward(const tensor_t *loss) {
    return TENSOR_CALL_BOOL(tensor_differentiate(TENSOR_LIST(loss), TENSOR_NO_TENSORS, NULL, NULL, NULL));
}

bool tensor_backward_with(const tensor_t *t, const tensor_t *gradient,
                          const tensor_backward_options *options) {
    return TENSOR_CALL_BOOL(tensor_differentiate(TENSOR_LIST(t), TENSOR_LIST(gradient), options, NULL, NULL));
}

/* Turns a gradient that the pass holds, or NULL, into a handle for the user. */
static tensor_t *tensor_found_gradient(tensor_t *held, size_t index, const tensor_backward_options *options) {
    if (held) return tensor_same(held);
    if (options && options->allow_unused) return TENSOR_NONE;
    return TENSOR_FAIL(TENSOR_ERROR_AUTOGRAD,
                       "input %" PRIu64 " plays no part in the outputs: set allow_unused to accept that",
                       (uint64_t)index);
}

static tensor_t **tensor_gradients_of(tensor_list outputs, tensor_list inputs, tensor_list gradients,
                                      const tensor_backward_options *options) {
    tensor_t **found = (tensor_t **)tensor_scratch((int64_t)inputs.count, sizeof(tensor_t *));
    tensor_node *wanted = found ? tensor_edges_to(inputs, "an input") : NULL;
    if (!wanted) return NULL;
    memset(found, 0, inputs.count * sizeof(tensor_t *));
    bool done = tensor_differentiate(outputs, gradients, options, wanted, found);
    tensor_node_drop(wanted);
    for (size_t index = 0; index < inputs.count; index++) {
        tensor_t *held = found[index];
        found[index] = done ? tensor_found_gradient(held, index, options) : NULL;
        done = found[index] != NULL;
        tensor_drop(held);
    }
    return done ? found : NULL;
}

bool tensor_autograd_grad(tensor_list outputs, tensor_list inputs, tensor_list grad_outputs,
                          const tensor_backward_options *options, tensor_t **results) {
    tensor_enter(__func__);
    return tensor_leave_into(results, tensor_gradients_of(outputs, inputs, grad_outputs, options),
                             inputs.count);
}

bool tensor_retain_grad(tensor_t *t) {
    if (!TENSOR_CALL_BOOL(tensor_check_differentiable(t, "the tensor"))) return false;
    if (!tensor_is_leaf(t)) tensor_keep_gradient(tensor_body_of(t));
    return true;
}

static void *tensor_new_hook(tensor_t *t, tensor_hook_fn *function, void *user, tensor_destroy_fn *destroy) {
    if (!tensor_check_differentiable(t, "the tensor")) return NULL;
    const tensor_history *history = &tensor_body_of(t)->history;
    tensor_outlet *outlet = &((tensor_node *)history->node)->outlets[history->output];
    return tensor_append_hook(&outlet->hooks, (tensor_any_hook_fn *)function, user, destroy);
}

tensor_hook *tensor_register_hook(tensor_t *t, tensor_hook_fn *hook, void *user, tensor_destroy_fn *destroy) {
    return TENSOR_CALL_AS(tensor_hook, tensor_new_hook(t, hook, user, destroy));
}

bool tensor_hook_remove(tensor_hook *hook) {
    tensor_enter(__func__);
    tensor_hook_body *body = (tensor_hook_body *)tensor_object_of(hook, tensor_hook_kind());
    if (body) body->function = NULL;
    return tensor_leave_bool(body != NULL);
}
