/* The LSTM's sweep. Only the product with the hidden state has to go step by step: those with the input, and
 * all that the weights' gradients need, are each one large product over the whole sequence. */
#include "ops/lstm.h"
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/gradients.h"
#include "ops/api/product.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/record.h"
#include "ops/sweep.h"

/* The widest panel that a product reads without packing it first. */
#define TENSOR_LSTM_PANEL 64
/* With a smaller batch a product does not pack, and with fewer steps there is nothing to save. */
#define TENSOR_LSTM_PANEL_BATCH 4
#define TENSOR_LSTM_PANEL_STEPS 4

/* What the node saves, after the operands. */
enum { TENSOR_LSTM_SAVED_OUTPUT = TENSOR_LSTM_OPERANDS, TENSOR_LSTM_SAVED_GATES, TENSOR_LSTM_SAVED_CELLS };

typedef struct {
    int64_t steps, batch, hidden;
    bool reverse;
} tensor_lstm_extent;

/* What the forward leaves, each contiguous and by step. Without a graph, all steps share one cell. */
typedef struct {
    tensor_t *gates, *cells, *output, *c0;
} tensor_lstm_trace;

/* The step that runs in turn `turn`. */
static int64_t tensor_lstm_step(const tensor_lstm_extent *extent, int64_t turn) {
    return extent->reverse ? extent->steps - 1 - turn : turn;
}

static char *tensor_step_data(const tensor_t *sequence, int64_t step) {
    const tensor_array *array = tensor_array_of(sequence);
    return array->data + step % array->shape.at[0] * array->strides.at[0] * tensor_dtype_bytes(array->dtype);
}

static tensor_lstm_cell_task tensor_lstm_cell_at(const tensor_lstm_extent *extent,
                                                 const tensor_lstm_trace *trace, int64_t turn) {
    int64_t step = tensor_lstm_step(extent, turn);
    tensor_lstm_cell_task task = {tensor_array_of(trace->gates)->dtype,
                                  extent->batch,
                                  extent->hidden,
                                  tensor_step_data(trace->gates, step),
                                  tensor_array_of(trace->c0)->data,
                                  tensor_step_data(trace->cells, step),
                                  trace->output ? tensor_step_data(trace->output, step) : NULL};
    if (turn > 0) task.cell_before = tensor_step_data(trace->cells, tensor_lstm_step(extent, turn - 1));
    return task;
}

/* [rows, panels * width] as [panels, rows, width]. */
static tensor_t *tensor_as_panels(const tensor_t *matrix, int64_t panels) {
    return tensor_transpose(tensor_unflatten(matrix, 1, TENSOR_DIMS(panels, tensor_size(matrix, 1) / panels)),
                            0, 1);
}

/* Every step multiplies by the same matrix, which each product would pack again. Cut into contiguous panels
 * once, it is read in place, and each thread keeps its own panels in its cache from step to step. */
static tensor_t *tensor_recurrent_panels(const tensor_t *matrix, const tensor_lstm_extent *extent) {
    int64_t columns = tensor_size(matrix, 1);
    bool packs = matrix && tensor_array_of(matrix)->device == TENSOR_CPU;
    if (!packs || extent->batch < TENSOR_LSTM_PANEL_BATCH || extent->steps < TENSOR_LSTM_PANEL_STEPS)
        return tensor_as_panels(matrix, 1);
    int64_t panels = columns % TENSOR_LSTM_PANEL == 0 ? columns / TENSOR_LSTM_PANEL : 1;
    return tensor_contiguous(tensor_as_panels(matrix, panels));
}

/* out = beta * out + rows @ the matrix that `panels` came from. */
static bool tensor_recurrent_product(const tensor_t *out, const tensor_t *rows, const tensor_t *panels,
                                     double beta) {
    int64_t count = tensor_size(panels, 0);
    return tensor_baddbmm_(tensor_as_panels(out, count), tensor_expand(rows, TENSOR_DIMS(count, -1, -1)),
                           panels, beta, 1) != NULL;
}

static bool tensor_lstm_run(tensor_t *const *operands, const tensor_lstm_extent *extent, bool keeps_cells,
                            tensor_lstm_trace *trace) {
    const tensor_t *input = operands[TENSOR_LSTM_INPUT];
    trace->gates =
        tensor_contiguous(tensor_linear(input, operands[TENSOR_LSTM_WEIGHT_IH], operands[TENSOR_LSTM_BIAS]));
    trace->cells =
        tensor_new_empty(input, TENSOR_DIMS(keeps_cells ? extent->steps : 1, extent->batch, extent->hidden));
    trace->output = tensor_new_empty(input, TENSOR_DIMS(extent->steps, extent->batch, extent->hidden));
    trace->c0 = tensor_contiguous(operands[TENSOR_LSTM_C0]);
    const tensor_t *weight = tensor_recurrent_panels(tensor_T(operands[TENSOR_LSTM_WEIGHT_HH]), extent);
    if (!trace->gates || !trace->cells || !trace->output || !trace->c0 || !weight) return false;

    for (int64_t turn = 0; turn < extent->steps; turn++) {
        tensor_scope scope = tensor_scope_begin();
        const tensor_t *h = turn == 0 ? operands[TENSOR_LSTM_H0]
                                      : tensor_select(trace->output, 0, tensor_lstm_step(extent, turn - 1));
        tensor_lstm_cell_task task = tensor_lstm_cell_at(extent, trace, turn);
        bool stepped = tensor_recurrent_product(
                           tensor_select(trace->gates, 0, tensor_lstm_step(extent, turn)), h, weight, 1) &&
                       TENSOR_LAUNCH(tensor_array_of(input)->device, lstm_cell, &task);
        tensor_scope_end(scope);
        if (!stepped) return false;
    }
    return true;
}

/* The gradient of a result, contiguous; zeros if nothing used it. */
static tensor_t *tensor_lstm_incoming(const tensor_t *grad, const tensor_t *like, tensor_dims shape) {
    return grad == TENSOR_NONE ? tensor_new_zeros(like, shape) : tensor_contiguous(grad);
}

/* Runs back through the steps. Gives the gradient of the gates' sums, and leaves those of h0 and c0. */
static tensor_t *tensor_lstm_run_back(const tensor_step *step, tensor_t **grad_h, tensor_t **grad_cell) {
    const tensor_lstm_extent *extent = (const tensor_lstm_extent *)step->state;
    const tensor_t *weight = tensor_recurrent_panels(tensor_saved(step, TENSOR_LSTM_WEIGHT_HH), extent);
    tensor_lstm_trace trace = {tensor_saved(step, TENSOR_LSTM_SAVED_GATES),
                               tensor_saved(step, TENSOR_LSTM_SAVED_CELLS), NULL,
                               tensor_contiguous(tensor_saved(step, TENSOR_LSTM_C0))};
    const tensor_t *grad_output = tensor_lstm_incoming(step->grads[TENSOR_LSTM_OUTPUT], trace.gates,
                                                       TENSOR_DIMS(1, extent->batch, extent->hidden));
    tensor_t *grad_gates = tensor_new_empty(trace.gates, tensor_shape(trace.gates));
    *grad_h = tensor_new_zeros(trace.gates, tensor_shape(trace.c0));
    *grad_cell = tensor_clone(
        tensor_lstm_incoming(step->grads[TENSOR_LSTM_CELL], trace.gates, tensor_shape(trace.c0)));
    if (!weight || !trace.cells || !grad_output || !grad_gates || !*grad_h || !*grad_cell) return NULL;

    for (int64_t turn = extent->steps - 1; turn >= 0; turn--) {
        int64_t at = tensor_lstm_step(extent, turn);
        tensor_lstm_cell_backward_task task = {
            tensor_lstm_cell_at(extent, &trace, turn), tensor_step_data(grad_output, at),
            tensor_array_of(*grad_h)->data, tensor_array_of(*grad_cell)->data,
            tensor_step_data(grad_gates, at)};
        if (!TENSOR_LAUNCH(tensor_array_of(weight)->device, lstm_cell_backward, &task)) return NULL;
        if (turn == 0 && !step->needed[TENSOR_LSTM_H0]) break;
        tensor_scope scope = tensor_scope_begin();
        bool stepped = tensor_recurrent_product(*grad_h, tensor_select(grad_gates, 0, at), weight, 0);
        tensor_scope_end(scope);
        if (!stepped) return NULL;
    }
    return grad_gates;
}

/* `count` steps from `first` on, with the steps and the batch as one axis. */
static tensor_t *tensor_steps_as_rows(const tensor_t *sequence, int64_t first, int64_t count) {
    return tensor_flatten(tensor_narrow(sequence, 0, first, count), 0, 1);
}

/* Each step's gates met the output of the step before, and the first one's met h0. */
static tensor_t *tensor_lstm_recurrent_gradient(const tensor_step *step, const tensor_t *grad_gates) {
    const tensor_lstm_extent *extent = (const tensor_lstm_extent *)step->state;
    const tensor_t *output = tensor_saved(step, TENSOR_LSTM_SAVED_OUTPUT);
    tensor_t *first = tensor_select(grad_gates, 0, tensor_lstm_step(extent, 0));
    tensor_t *later = tensor_steps_as_rows(grad_gates, !extent->reverse, extent->steps - 1);
    tensor_t *earlier = tensor_steps_as_rows(output, extent->reverse, extent->steps - 1);
    return tensor_addmm_(tensor_mm(tensor_T(first), tensor_saved(step, TENSOR_LSTM_H0)), tensor_T(later),
                         earlier, 1, 1);
}

static void tensor_lstm_fused_gradients(const tensor_step *step, tensor_t **results) {
    int64_t steps = ((const tensor_lstm_extent *)step->state)->steps;
    tensor_t *grad_h, *grad_cell;
    const tensor_t *grad_gates = tensor_lstm_run_back(step, &grad_h, &grad_cell);
    if (!grad_gates) return;
    const tensor_t *rows = tensor_steps_as_rows(grad_gates, 0, steps);
    results[TENSOR_LSTM_H0] = grad_h;
    results[TENSOR_LSTM_C0] = grad_cell;
    if (step->needed[TENSOR_LSTM_BIAS])
        results[TENSOR_LSTM_BIAS] = tensor_sum_dim(rows, TENSOR_DIMS(0), false);
    if (step->needed[TENSOR_LSTM_INPUT])
        results[TENSOR_LSTM_INPUT] = tensor_matmul(grad_gates, tensor_saved(step, TENSOR_LSTM_WEIGHT_IH));
    if (step->needed[TENSOR_LSTM_WEIGHT_IH])
        results[TENSOR_LSTM_WEIGHT_IH] =
            tensor_mm(tensor_T(rows), tensor_steps_as_rows(tensor_saved(step, TENSOR_LSTM_INPUT), 0, steps));
    if (step->needed[TENSOR_LSTM_WEIGHT_HH])
        results[TENSOR_LSTM_WEIGHT_HH] = tensor_lstm_recurrent_gradient(step, grad_gates);
}

/* The same sweep in public ops, which can be differentiated any number of times. */
static void tensor_lstm_unroll(tensor_t *const *operands, const tensor_lstm_extent *extent,
                               tensor_t **results) {
    tensor_sweep sweep = {TENSOR_CELL_LSTM,
                          extent->reverse,
                          {operands[TENSOR_LSTM_WEIGHT_IH], operands[TENSOR_LSTM_WEIGHT_HH],
                           operands[TENSOR_LSTM_BIAS], TENSOR_NONE, TENSOR_NONE},
                          operands[TENSOR_LSTM_H0],
                          operands[TENSOR_LSTM_C0]};
    results[TENSOR_LSTM_OUTPUT] = tensor_unroll_sweep(&sweep, operands[TENSOR_LSTM_INPUT]);
    results[TENSOR_LSTM_CELL] = sweep.c;
}

/* Under create_graph. The sweep is rebuilt on views of its operands: one operand may have come from another,
 * as h0 does from the weights, and the outer pass will follow that path itself. */
static void tensor_lstm_recorded_gradients(const tensor_step *step, tensor_t **results) {
    tensor_t *operands[TENSOR_LSTM_OPERANDS], *wanted[TENSOR_LSTM_OPERANDS], *found[TENSOR_LSTM_OPERANDS];
    tensor_list inputs = {0, wanted};
    for (int i = 0; i < TENSOR_LSTM_OPERANDS; i++) {
        operands[i] = tensor_saved(step, i);
        if (step->needed[i]) wanted[inputs.count++] = operands[i] = tensor_view_as(operands[i], operands[i]);
    }
    tensor_t *rebuilt[TENSOR_LSTM_RESULTS] = {NULL, NULL}, *grads[TENSOR_LSTM_RESULTS];
    tensor_lstm_unroll(operands, (const tensor_lstm_extent *)step->state, rebuilt);
    for (int i = 0; i < TENSOR_LSTM_RESULTS; i++)
        grads[i] = tensor_lstm_incoming(step->grads[i], rebuilt[i], tensor_shape(rebuilt[i]));

    tensor_list outputs = {TENSOR_LSTM_RESULTS, rebuilt}, grad_outputs = {TENSOR_LSTM_RESULTS, grads};
    tensor_backward_options options = {true, true, false};
    if (!tensor_autograd_grad(outputs, inputs, grad_outputs, &options, found)) return;
    for (int i = 0, next = 0; i < TENSOR_LSTM_OPERANDS; i++)
        if (step->needed[i]) results[i] = found[next++];
}

static tensor_t *tensor_lstm_backward(const tensor_step *step, int input) {
    if (tensor_is_grad_enabled())
        tensor_lstm_recorded_gradients(step, step->results);
    else
        tensor_lstm_fused_gradients(step, step->results);
    for (int i = 0; i < TENSOR_LSTM_OPERANDS; i++)
        if (step->needed[i] && !step->results[i]) return NULL;
    return step->results[input];
}

bool tensor_lstm_sweep(tensor_t *const *operands, bool reverse, tensor_t **results) {
    const tensor_t *input = operands[TENSOR_LSTM_INPUT];
    tensor_lstm_extent extent = {tensor_size(input, 0), tensor_size(input, 1),
                                 tensor_size(operands[TENSOR_LSTM_H0], 1), reverse};
    tensor_list inputs = {TENSOR_LSTM_OPERANDS, operands};
    bool is_recording = tensor_is_recording(inputs);

    tensor_lstm_trace trace;
    bool was_enabled = tensor_set_grad_enabled(false);
    bool has_run = tensor_lstm_run(operands, &extent, is_recording, &trace);
    int64_t last = is_recording ? tensor_lstm_step(&extent, extent.steps - 1) : 0;
    results[TENSOR_LSTM_OUTPUT] = trace.output;
    results[TENSOR_LSTM_CELL] = has_run ? tensor_clone(tensor_select(trace.cells, 0, last)) : NULL;
    tensor_set_grad_enabled(was_enabled);
    if (!results[TENSOR_LSTM_CELL]) return false;

    tensor_t *kept[TENSOR_LSTM_SAVED_CELLS + 1];
    memcpy(kept, operands, TENSOR_LSTM_OPERANDS * sizeof *kept);
    kept[TENSOR_LSTM_SAVED_OUTPUT] = trace.output;
    kept[TENSOR_LSTM_SAVED_GATES] = trace.gates;
    kept[TENSOR_LSTM_SAVED_CELLS] = trace.cells;
    tensor_list outputs = {TENSOR_LSTM_RESULTS, results}, saved = {TENSOR_COUNT_OF(kept), kept};
    return tensor_record_all(outputs, tensor_lstm_backward, inputs, saved, TENSOR_STATE(extent));
}
