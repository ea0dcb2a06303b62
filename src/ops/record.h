/* How an op enters the graph. An op checks, plans, dispatches and then records:
 *
 *     static tensor_t *tensor_flip_backward(const tensor_step *step, int input) {
 *         (void)input;
 *         return tensor_flip(step->grad, *(const tensor_dims *)step->state);
 *     }
 *     ...
 *     return tensor_record(result, tensor_flip_backward, TENSOR_LIST(t), TENSOR_NO_TENSORS,
 *                          TENSOR_STATE(dims));
 *
 * An op that is only a composition of public ops records nothing itself. */
#ifndef TENSOR_OPS_RECORD_H
#define TENSOR_OPS_RECORD_H

#include "autograd/step.h"

/* Plain bytes that the node copies for its derivative. */
#define TENSOR_STATE(variable) &(variable), sizeof(variable)
#define TENSOR_NO_STATE NULL, 0

/* The derivative of an op that passes no gradient on. */
TENSOR_PRIVATE tensor_t *tensor_no_gradient(const tensor_step *step, int input);

/* That of a copy, a cast or a broadcast: the engine's own summing and casting is all there is to do. */
TENSOR_PRIVATE tensor_t *tensor_same_gradient(const tensor_step *step, int input);

/* Gradients are on, and one of these requires them. TENSOR_NONE may be among them, here and below. */
TENSOR_PRIVATE bool tensor_is_recording(tensor_list inputs);

/* Gives a newly made `result` its history, if tensor_is_recording(inputs) and it is floating. `saved` may
 * hold inputs, the result and anything else. Returns `result`, or NULL if that was NULL or memory ran out. */
TENSOR_PRIVATE tensor_t *tensor_record(tensor_t *result, tensor_derivative *derivative, tensor_list inputs,
                                       tensor_list saved, const void *state, size_t state_bytes);
/* The same for an op with several results. */
TENSOR_PRIVATE bool tensor_record_all(tensor_list results, tensor_derivative *derivative, tensor_list inputs,
                                      tensor_list saved, const void *state, size_t state_bytes);

/* Its two halves, for an op that has more to do to the node. The second takes over the reference that the
 * first returns, and passes over a result that is TENSOR_NONE or not floating. */
TENSOR_PRIVATE struct tensor_node *tensor_build_node(tensor_list results, tensor_derivative *derivative,
                                                     tensor_list inputs, tensor_list saved, const void *state,
                                                     size_t state_bytes);
TENSOR_PRIVATE void tensor_adopt_results(struct tensor_node *node, tensor_list results);

/* A write in place takes three steps, so that a failure changes nothing:
 *
 *     tensor_write write;
 *     if (!tensor_begin_write(&write, t, derivative, TENSOR_LIST(t, source), saved, TENSOR_NO_STATE))
 *         return NULL;
 *     return tensor_end_write(&write, TENSOR_LAUNCH(device, name, &task));
 *
 * The first refuses a target that is read-only, a leaf that requires gradients or a view of one, and builds
 * the nodes. Among `inputs` the target stands for its old value. Among `saved` it stands for the new one, so
 * a derivative that needs the old one saves a clone. The last, if `written`, tells autograd and returns the
 * target; otherwise it returns NULL. What the first made belongs to the scope. A NULL derivative passes no
 * gradient on. */
typedef struct {
    tensor_t *target;
    struct tensor_node *node;      /* makes the target's new value; NULL when nothing is recorded */
    struct tensor_node *base_node; /* makes its base's, if it is a view */
} tensor_write;

TENSOR_PRIVATE bool tensor_begin_write(tensor_write *write, tensor_t *target, tensor_derivative *derivative,
                                       tensor_list inputs, tensor_list saved, const void *state,
                                       size_t state_bytes);
TENSOR_PRIVATE tensor_t *tensor_end_write(tensor_write *write, bool written);

/* The derivative of an op that keeps the elements in their order. */
TENSOR_PRIVATE tensor_t *tensor_reshaped_backward(const tensor_step *step, int input);

#endif
