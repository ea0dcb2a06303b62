/* What a derivative sees of one step of the backward pass. */
#ifndef TENSOR_AUTOGRAD_STEP_H
#define TENSOR_AUTOGRAD_STEP_H

#include "core/body.h"

/* An input of a recorded op, as it was then, and where its gradient goes. */
typedef struct {
    struct tensor_node *node; /* held; NULL if the input needs no gradient */
    int output;
    tensor_dtype dtype;
    tensor_device device;
    tensor_dims shape;
} tensor_edge;

typedef struct {
    const tensor_t *grad;      /* of the first output, with its shape and dtype */
    tensor_t *const *grads;    /* of each output; TENSOR_NONE for one that nothing used */
    const tensor_edge *inputs; /* in the order in which they were recorded */
    int input_count, output_count;
    const bool *needed; /* for each input */
    tensor_t **results; /* for each input, NULL at first */
    const void *state;  /* the bytes that the op recorded */
    struct tensor_node *node;
} tensor_step;

/* Gives the gradient of one input, built from public ops so that it can be differentiated in turn. It is
 * called once for each input that needs one, inside a scope. It may return `step->grad` itself, or
 * TENSOR_NONE for no gradient; NULL fails. It never writes to what it is given. The engine sums the result
 * over broadcast axes and casts it to the input's dtype. One that finds several gradients at once also puts
 * them in `results`, and is not called again for those.
 *
 * Gradients are enabled inside it only under create_graph, so otherwise it may use a fused kernel. */
typedef tensor_t *tensor_derivative(const tensor_step *step, int input);

/* A tensor that the op saved. NULL, with an error that names the op, if it has been written to since or an
 * earlier backward pass has freed it. Ask only for what the gradient at hand needs. */
TENSOR_PRIVATE tensor_t *tensor_saved(const tensor_step *step, int index);

#endif
