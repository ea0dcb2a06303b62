/* The backward pass: visits each node once all gradients of its outputs are in. */
#include "autograd/engine.h"
#include "autograd/hooks.h"
#include "autograd/schedule.h"

static bool tensor_has_one_reference(const tensor_counted *counted, size_t others) {
    return TENSOR_ATOMIC_LOAD(&counted->references) == 1 + others;
}

/* Nothing but the caller's one reference can reach its elements, so they may be overwritten or given away. */
static bool tensor_is_disposable(const tensor_t *t) {
    const tensor_body *body = tensor_body_of(t);
    const tensor_body *base = tensor_base_of(body);
    return !tensor_is_grad_enabled() && !body->storage->is_foreign && !body->is_scalar &&
           tensor_has_one_reference(&body->object.counted, 0) &&
           tensor_has_one_reference(&body->storage->counted, base != NULL) &&
           (!base || tensor_has_one_reference(&base->object.counted, 0)) &&
           (size_t)body->numel * (size_t)tensor_dtype_bytes(body->array.dtype) == body->storage->bytes &&
           (body->is_contiguous || tensor_array_is_dense(&body->array));
}

static bool tensor_replace_held(tensor_t **held, const tensor_t *t) {
    if (!t) return false;
    tensor_t *before = *held;
    *held = (tensor_t *)tensor_hold(t);
    tensor_drop(before);
    return true;
}

static bool tensor_send_gradient(const tensor_pass *pass, const tensor_schedule *schedule,
                                 const tensor_edge *edge, tensor_t *grad) {
    if (grad == TENSOR_NONE) return true;
    if (!tensor_valid(grad)) return false;
    grad = pass->arithmetic->fit(grad, edge);
    if (!grad) return false;
    tensor_t **sum = &tensor_schedule_find(schedule, edge->node)->grads[edge->output];
    if (!*sum) return tensor_replace_held(sum, grad);
    if (tensor_is_disposable(*sum) && tensor_array_of(*sum)->dtype == edge->dtype)
        return pass->arithmetic->add_in_place(*sum, grad) != NULL;
    return tensor_replace_held(sum, pass->arithmetic->add(*sum, grad));
}

static bool tensor_same_layout(const tensor_array *a, const tensor_array *b) {
    for (int axis = 0; axis < a->shape.count; axis++)
        if (a->shape.at[axis] != 1 && a->strides.at[axis] != b->strides.at[axis]) return false;
    return a->dtype == b->dtype && a->device == b->device;
}

/* A tensor's own gradient has its dtype and memory order as they are now, even after a module's cast. */
static bool tensor_add_to_own_gradient(const tensor_pass *pass, tensor_body *keeper, const tensor_t *grad,
                                       bool is_leaf) {
    tensor_t **own = &keeper->history.grad;
    if (*own && is_leaf && !pass->create_graph) return pass->arithmetic->add_in_place(*own, grad) != NULL;
    if (!*own && is_leaf && tensor_is_disposable(grad) &&
        tensor_same_layout(&keeper->array, tensor_array_of(grad)))
        return tensor_replace_held(own, tensor_detach(grad));
    tensor_t *fresh = tensor_new_like((const tensor_t *)&keeper->object.borrowed,
                                      keeper->array.dtype | keeper->array.device);
    return tensor_replace_held(
        own, pass->arithmetic->copy(fresh, *own ? pass->arithmetic->add(*own, grad) : grad));
}

static bool tensor_deliver_gradient(const tensor_pass *pass, const tensor_node *node, int output,
                                    const tensor_t *grad) {
    tensor_body *const *link = &node->outlets[output].keeper;
    if (!TENSOR_ATOMIC_LOAD(link)) return true;
    tensor_lock(TENSOR_LOCK_GRAPH);
    tensor_body *keeper = *link && tensor_counted_try_hold(&(*link)->object.counted) ? *link : NULL;
    tensor_unlock(TENSOR_LOCK_GRAPH);
    if (!keeper) return true;
    bool delivered =
        !keeper->history.requires_grad || tensor_add_to_own_gradient(pass, keeper, grad, !node->derivative);
    tensor_counted_drop(&keeper->object.counted);
    return delivered;
}

/* Runs the hooks on an output's complete gradient, and hands it to whoever wants it. */
static bool tensor_finish_output(const tensor_pass *pass, tensor_visit *visit, int output) {
    tensor_t **grad = &visit->grads[output];
    const tensor_outlet *outlet = &visit->node->outlets[output];
    if (outlet->hooks && !tensor_replace_held(grad, tensor_run_hooks(outlet, *grad))) return false;
    if (!pass->wanted) return tensor_deliver_gradient(pass, visit->node, output, *grad);
    for (size_t index = 0; visit->is_wanted && index < pass->wanted_count; index++)
        if (pass->wanted[index].node == visit->node && pass->wanted[index].output == output)
            tensor_replace_held(&pass->found[index], *grad);
    return true;
}

static bool tensor_run_derivative(const tensor_pass *pass, const tensor_schedule *schedule,
                                  tensor_visit *visit) {
    tensor_node *node = visit->node;
    tensor_t **results = (tensor_t **)tensor_scratch(node->input_count, sizeof(tensor_t *) + sizeof(bool));
    if (!results) return false;
    bool *needed = (bool *)(results + node->input_count);
    for (int input = 0; input < node->input_count; input++) {
        const tensor_visit *source = tensor_schedule_find(schedule, node->inputs[input].node);
        needed[input] = source && (!pass->wanted || source->runs || source->is_wanted);
        results[input] = NULL;
    }
    tensor_step step = {visit->grads[0],   visit->grads,       node->inputs,
                        node->input_count, node->output_count, needed,
                        results,           node->state,        node};
    for (int input = 0; input < node->input_count; input++) {
        if (!needed[input]) continue;
        tensor_t *grad = results[input] ? results[input] : node->derivative(&step, input);
        /* A derivative may pass over the failure of a piece that it turns out not to need. */
        if (tensor_this_thread.call.failed ||
            !tensor_send_gradient(pass, schedule, &node->inputs[input], grad))
            return false;
    }
    return true;
}

static bool tensor_run_visit(const tensor_pass *pass, const tensor_schedule *schedule, tensor_visit *visit) {
    tensor_node *node = visit->node;
    bool has_gradient = false;
    for (int output = 0; output < node->output_count; output++) {
        if (visit->grads[output] && !tensor_finish_output(pass, visit, output)) return false;
        has_gradient |= visit->grads[output] != NULL;
        if (!visit->grads[output]) visit->grads[output] = TENSOR_NONE;
    }
    if (!node->derivative || (pass->wanted && !visit->runs)) return true;
    if (has_gradient && !tensor_run_derivative(pass, schedule, visit)) return false;
    if (!pass->retain_graph) tensor_node_free_saved(node);
    return true;
}

static bool tensor_plan_pass(const tensor_pass *pass, tensor_schedule *schedule) {
    for (size_t root = 0; root < pass->root_count; root++)
        if (!tensor_schedule_add(schedule, pass->roots[root].node)) return false;
    for (size_t index = 0; index < pass->wanted_count; index++) {
        tensor_visit *visit = tensor_schedule_find(schedule, pass->wanted[index].node);
        if (visit) visit->is_wanted = true;
    }
    if (pass->wanted) tensor_schedule_prune(schedule);
    return true;
}

bool tensor_run_pass(const tensor_pass *pass) {
    tensor_schedule schedule = TENSOR_ZEROED;
    if (!tensor_plan_pass(pass, &schedule)) return false;
    bool was_enabled = tensor_set_grad_enabled(pass->create_graph);
    bool going = true;
    for (size_t root = 0; going && root < pass->root_count; root++)
        going = tensor_send_gradient(pass, &schedule, &pass->roots[root], pass->seeds[root]);
    /* After a failure the loop goes on, only to drop the gradients that are still on their way. */
    for (tensor_visit *visit = schedule.first; visit; visit = visit->next) {
        tensor_scope scope = tensor_scope_begin();
        going = going && tensor_run_visit(pass, &schedule, visit);
        tensor_scope_end(scope);
        for (int output = 0; output < visit->node->output_count; output++)
            tensor_drop(visit->grads[output]);
    }
    tensor_set_grad_enabled(was_enabled);
    return going;
}
