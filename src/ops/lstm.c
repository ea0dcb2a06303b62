/* The LSTM's sweep. Only the product with the hidden state has to go step by step: that with the input, and
 * all that the weights' gradients need, are large products over a stretch of many steps. */
#include "ops/lstm.h"
#include "autograd/api/mode.h"
#include "base/machine.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/gradients.h"
#include "ops/api/product.h"
#include "ops/api/views.h"
#include "ops/record.h"
#include "ops/sweep.h"

/* The widest panel that a product reads without packing it first: with AVX-512, and with narrower vectors. */
#define TENSOR_LSTM_WIDE_PANEL_BYTES 256
#define TENSOR_LSTM_PANEL_BYTES 64
/* With a smaller batch a product does not pack, and with fewer uses there is nothing to save. */
#define TENSOR_LSTM_PANEL_BATCH 4
#define TENSOR_LSTM_PANEL_USES 4

/* The CPU takes the large products over about this many rows at a time: enough for their full speed, and few
 * enough that the gates are still in the cache when they are next needed. */
#define TENSOR_LSTM_STRETCH_ROWS 256

/* What the node saves, after the operands. */
enum { TENSOR_LSTM_SAVED_OUTPUT = TENSOR_LSTM_OPERANDS, TENSOR_LSTM_SAVED_GATES, TENSOR_LSTM_SAVED_CELLS };

typedef struct {
    int64_t steps, batch, hidden;
    int64_t stretch; /* the most steps in one */
    bool reverse;
} tensor_lstm_extent;

/* What the forward leaves, each contiguous and by step. Without a graph, all steps share one cell, and all
 * stretches their gates. */
typedef struct {
    tensor_t *gates, *cells, *output, *c0;
} tensor_lstm_trace;

/* The step that runs in turn `turn`. */
static int64_t tensor_lstm_step(const tensor_lstm_extent *extent, int64_t turn) {
    return extent->reverse ? extent->steps - 1 - turn : turn;
}

/* The lowest step of the stretch that starts at `turn`. */
static int64_t tensor_lstm_first_step(const tensor_lstm_extent *extent, int64_t turn, int64_t count) {
    return tensor_lstm_step(extent, extent->reverse ? turn + count - 1 : turn);
}

/* `count` steps from `first` on, with the steps and the batch as one axis. */
static tensor_t *tensor_steps_as_rows(const tensor_t *sequence, int64_t first, int64_t count) {
    return tensor_flatten(tensor_narrow(sequence, 0, first, count), 0, 1);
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

/* Each of `uses` products would pack the same matrix again. Cut into contiguous panels
 * once, it is read in place, and each thread keeps its own panels in its cache from step to step. */
static tensor_t *tensor_weight_panels(const tensor_t *matrix, const tensor_lstm_extent *extent,
                                      int64_t uses) {
    int64_t columns = tensor_size(matrix, 1);
    bool packs = matrix && tensor_array_of(matrix)->device == TENSOR_CPU;
    if (!packs || extent->batch < TENSOR_LSTM_PANEL_BATCH || uses < TENSOR_LSTM_PANEL_USES)
        return tensor_as_panels(matrix, 1);
    int bytes =
        tensor_machine_isa() == TENSOR_ISA_AVX512 ? TENSOR_LSTM_WIDE_PANEL_BYTES : TENSOR_LSTM_PANEL_BYTES;
    int64_t width = bytes / tensor_element_size(matrix);
    return tensor_contiguous(tensor_as_panels(matrix, columns % width == 0 ? columns / width : 1));
}

/* out = addend + rows @ the matrix that `panels` came from. The addend is a matrix, a row or TENSOR_NONE. */
static bool tensor_panel_product(const tensor_t *out, const tensor_t *addend, const tensor_t *rows,
                                 const tensor_t *panels) {
    int64_t count = tensor_size(panels, 0);
    tensor_t *sums = tensor_as_panels(out, count);
    rows = tensor_expand(rows, TENSOR_DIMS(count, -1, -1));
    if (addend == out || addend == TENSOR_NONE)
        return tensor_baddbmm_(sums, rows, panels, addend == out, 1) != NULL;
    return tensor_baddbmm_out(sums, tensor_as_panels(tensor_atleast_2d(addend), count), rows, panels, 1, 1) !=
           NULL;
}

/* Runs `count` turns from `turn` on. `weights` are those of the input and of the hidden state, as panels. */
static bool tensor_lstm_run_stretch(tensor_t *const *operands, const tensor_t *const *weights,
                                    const tensor_lstm_extent *extent, const tensor_lstm_trace *trace,
                                    int64_t turn, int64_t count) {
    const int64_t first = tensor_lstm_first_step(extent, turn, count);
    const int64_t place = tensor_size(trace->gates, 0) == extent->steps ? first : 0;
    bool going =
        tensor_panel_product(tensor_steps_as_rows(trace->gates, place, count), operands[TENSOR_LSTM_BIAS],
                             tensor_steps_as_rows(operands[TENSOR_LSTM_INPUT], first, count), weights[0]);
    for (int64_t end = turn + count; going && turn < end; turn++) {
        tensor_scope scope = tensor_scope_begin();
        const tensor_t *h = turn == 0 ? operands[TENSOR_LSTM_H0]
                                      : tensor_select(trace->output, 0, tensor_lstm_step(extent, turn - 1));
        const tensor_t *gates =
            tensor_select(trace->gates, 0, place + tensor_lstm_step(extent, turn) - first);
        tensor_lstm_cell_task task = tensor_lstm_cell_at(extent, trace, turn);
        task.gates = tensor_data_ptr(gates);
        going = tensor_panel_product(gates, gates, h, weights[1]) &&
                TENSOR_LAUNCH(tensor_device_of(gates), lstm_cell, &task);
        tensor_scope_end(scope);
    }
    return going;
}

static bool tensor_lstm_run(tensor_t *const *operands, const tensor_lstm_extent *extent, bool is_recording,
                            tensor_lstm_trace *trace) {
    const tensor_t *input = operands[TENSOR_LSTM_INPUT];
    trace->gates = tensor_new_empty(input, TENSOR_DIMS(is_recording ? extent->steps : extent->stretch,
                                                       extent->batch, 4 * extent->hidden));
    trace->cells =
        tensor_new_empty(input, TENSOR_DIMS(is_recording ? extent->steps : 1, extent->batch, extent->hidden));
    trace->output = tensor_new_empty(input, TENSOR_DIMS(extent->steps, extent->batch, extent->hidden));
    trace->c0 = tensor_contiguous(operands[TENSOR_LSTM_C0]);
    const tensor_t *weights[2] = {
        tensor_weight_panels(tensor_T(operands[TENSOR_LSTM_WEIGHT_IH]), extent,
                             extent->steps / extent->stretch),
        tensor_weight_panels(tensor_T(operands[TENSOR_LSTM_WEIGHT_HH]), extent, extent->steps)};
    bool going = trace->gates && trace->cells && trace->output && trace->c0 && weights[0] && weights[1];
    for (int64_t turn = 0; going && turn < extent->steps; turn += extent->stretch) {
        tensor_scope scope = tensor_scope_begin();
        going = tensor_lstm_run_stretch(operands, weights, extent, trace, turn,
                                        tensor_lesser(extent->stretch, extent->steps - turn));
        tensor_scope_end(scope);
    }
    return going;
}

/* The gradient of a result, contiguous; zeros if nothing used it. */
static tensor_t *tensor_lstm_incoming(const tensor_t *grad, const tensor_t *like, tensor_dims shape) {
    return grad == TENSOR_NONE ? tensor_new_zeros(like, shape) : tensor_contiguous(grad);
}

/* The backward pass goes through the sweep a stretch of steps at a time. */
typedef struct {
    const tensor_step *step;
    const tensor_lstm_extent *extent;
    tensor_lstm_trace trace;
    const tensor_t *weight, *grad_output;
    tensor_t *grad_h, *grad_cell; /* of the state before the earliest turn so far */
    tensor_t *grad_gates;         /* of their sums, for the steps of one stretch */
    tensor_t *grad_input;
    /* The gates are weights times factors: the input, the output before, and 1 for the bias. Those whose
     * weights need gradients lie one below the other, so that a single product serves them all. */
    int64_t tops[TENSOR_LSTM_BIAS + 2]; /* the first row for each of the three operands, and then the end */
    tensor_t *factors;                  /* [rows, steps of a stretch * batch] */
    tensor_t *grad_weights;             /* [rows, 4 * hidden] */
} tensor_lstm_return;

/* The rows of `stacked` that belong to one of the weights or the bias. */
static tensor_t *tensor_lstm_rows_for(const tensor_lstm_return *back, const tensor_t *stacked, int operand) {
    return tensor_slice(stacked, 0, back->tops[operand], back->tops[operand + 1], 1);
}

static bool tensor_lstm_begin_return(tensor_lstm_return *back, const tensor_step *step) {
    const tensor_lstm_extent *extent = (const tensor_lstm_extent *)step->state;
    const tensor_t *gates = back->trace.gates;
    const tensor_dims *input = &step->inputs[TENSOR_LSTM_INPUT].shape;
    const tensor_dims state = TENSOR_DIMS(extent->batch, extent->hidden);
    back->step = step;
    back->extent = extent;
    back->weight = tensor_weight_panels(tensor_saved(step, TENSOR_LSTM_WEIGHT_HH), extent, extent->steps);
    back->grad_output = tensor_lstm_incoming(step->grads[TENSOR_LSTM_OUTPUT], gates,
                                             TENSOR_DIMS(1, extent->batch, extent->hidden));
    back->grad_h = tensor_new_zeros(gates, state);
    back->grad_cell = tensor_clone(tensor_lstm_incoming(step->grads[TENSOR_LSTM_CELL], gates, state));
    back->grad_gates =
        tensor_new_empty(gates, TENSOR_DIMS(extent->stretch, extent->batch, 4 * extent->hidden));
    back->grad_input = step->needed[TENSOR_LSTM_INPUT] ? tensor_new_empty(gates, *input) : TENSOR_NONE;

    const int64_t heights[TENSOR_LSTM_BIAS + 1] = {0, input->at[2], extent->hidden, 1};
    int64_t rows = back->tops[0] = 0;
    for (int operand = 0; operand <= TENSOR_LSTM_BIAS; operand++)
        back->tops[operand + 1] = rows += step->needed[operand] ? heights[operand] : 0;
    back->factors = tensor_new_empty(gates, TENSOR_DIMS(rows, extent->stretch * extent->batch));
    back->grad_weights = tensor_new_empty(gates, TENSOR_DIMS(rows, 4 * extent->hidden));
    return back->weight && back->grad_output && back->grad_h && back->grad_cell && back->grad_gates &&
           back->grad_input && back->grad_weights &&
           tensor_fill_(tensor_lstm_rows_for(back, back->factors, TENSOR_LSTM_BIAS), 1);
}

/* Runs back through one turn. `first` is the step with which `grad_gates` starts. */
static bool tensor_lstm_turn_back(const tensor_lstm_return *back, int64_t turn, int64_t first) {
    int64_t at = tensor_lstm_step(back->extent, turn);
    tensor_lstm_cell_backward_task task = {
        tensor_lstm_cell_at(back->extent, &back->trace, turn), tensor_step_data(back->grad_output, at),
        tensor_array_of(back->grad_h)->data, tensor_array_of(back->grad_cell)->data,
        tensor_step_data(back->grad_gates, at - first)};
    if (!TENSOR_LAUNCH(tensor_array_of(back->weight)->device, lstm_cell_backward, &task)) return false;
    if (turn == 0 && !back->step->needed[TENSOR_LSTM_H0]) return true;
    return tensor_panel_product(back->grad_h, TENSOR_NONE, tensor_select(back->grad_gates, 0, at - first),
                                back->weight);
}

/* Each step met the output of the turn before, and the first turn met h0. */
static bool tensor_lstm_list_states(const tensor_lstm_return *back, tensor_t *columns, int64_t first,
                                    int64_t count) {
    const tensor_lstm_extent *extent = back->extent;
    tensor_t *states = tensor_unflatten(tensor_T(columns), 0, TENSOR_DIMS(count, extent->batch));
    int64_t opening = tensor_lstm_step(extent, 0) - first;
    bool opens = opening >= 0 && opening < count;
    if (opens && !tensor_copy_(tensor_select(states, 0, opening), tensor_saved(back->step, TENSOR_LSTM_H0)))
        return false;
    int64_t skipped = opens && !extent->reverse, rest = count - opens;
    const tensor_t *output = tensor_saved(back->step, TENSOR_LSTM_SAVED_OUTPUT);
    return tensor_copy_(tensor_narrow(states, 0, skipped, rest),
                        tensor_narrow(output, 0, first + skipped + (extent->reverse ? 1 : -1), rest)) != NULL;
}

/* Runs back through `count` turns from `turn` on, and passes the gradient of their gates to the operands. */
static bool tensor_lstm_stretch_back(const tensor_lstm_return *back, int64_t turn, int64_t count) {
    const tensor_step *step = back->step;
    int64_t first = tensor_lstm_first_step(back->extent, turn, count);
    for (int64_t later = count - 1; later >= 0; later--) {
        tensor_scope scope = tensor_scope_begin();
        bool stepped = tensor_lstm_turn_back(back, turn + later, first);
        tensor_scope_end(scope);
        if (!stepped) return false;
    }
    const tensor_t *grad_gates = tensor_steps_as_rows(back->grad_gates, 0, count);
    const tensor_t *factors = tensor_narrow(back->factors, 1, 0, count * back->extent->batch);
    if (step->needed[TENSOR_LSTM_INPUT] &&
        !tensor_mm_out(tensor_steps_as_rows(back->grad_input, first, count), grad_gates,
                       tensor_saved(step, TENSOR_LSTM_WEIGHT_IH)))
        return false;
    if (step->needed[TENSOR_LSTM_WEIGHT_IH] &&
        !tensor_copy_(tensor_lstm_rows_for(back, factors, TENSOR_LSTM_WEIGHT_IH),
                      tensor_T(tensor_steps_as_rows(tensor_saved(step, TENSOR_LSTM_INPUT), first, count))))
        return false;
    if (step->needed[TENSOR_LSTM_WEIGHT_HH] &&
        !tensor_lstm_list_states(back, tensor_lstm_rows_for(back, factors, TENSOR_LSTM_WEIGHT_HH), first,
                                 count))
        return false;
    bool has_sums = turn + count < back->extent->steps;
    return tensor_addmm_(back->grad_weights, factors, grad_gates, has_sums, 1) != NULL;
}

static void tensor_lstm_fused_gradients(const tensor_step *step, tensor_t **results) {
    const tensor_lstm_extent *extent = (const tensor_lstm_extent *)step->state;
    tensor_lstm_trace trace = {tensor_saved(step, TENSOR_LSTM_SAVED_GATES),
                               tensor_saved(step, TENSOR_LSTM_SAVED_CELLS), NULL,
                               tensor_contiguous(tensor_saved(step, TENSOR_LSTM_C0))};
    if (!trace.gates || !trace.cells || !trace.c0) return;
    tensor_lstm_return back;
    back.trace = trace;
    if (!tensor_lstm_begin_return(&back, step)) return;

    for (int64_t end = extent->steps; end > 0; end -= extent->stretch) {
        int64_t count = tensor_lesser(extent->stretch, end);
        tensor_scope scope = tensor_scope_begin();
        bool has_run = tensor_lstm_stretch_back(&back, end - count, count);
        tensor_scope_end(scope);
        if (!has_run) return;
    }
    results[TENSOR_LSTM_INPUT] = back.grad_input;
    results[TENSOR_LSTM_H0] = back.grad_h;
    results[TENSOR_LSTM_C0] = back.grad_cell;
    for (int operand = TENSOR_LSTM_WEIGHT_IH; operand <= TENSOR_LSTM_BIAS; operand++)
        if (step->needed[operand])
            results[operand] = tensor_contiguous(
                tensor_view(tensor_T(tensor_lstm_rows_for(&back, back.grad_weights, operand)),
                            step->inputs[operand].shape));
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
                                 tensor_size(operands[TENSOR_LSTM_H0], 1), tensor_size(input, 0), reverse};
    if (tensor_device_of(input) == TENSOR_CPU && extent.batch > 0)
        extent.stretch =
            tensor_lesser(extent.steps, tensor_divide_up(TENSOR_LSTM_STRETCH_ROWS, extent.batch));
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
