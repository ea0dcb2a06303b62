/* The three ops of a convolution, by the fused kernel or else as products of gathered patches. */
#include "ops/window/convolve.h"
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/product.h"
#include "ops/api/rearrange.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"
#include "ops/product/multiply.h"
#include "ops/record.h"

/* Elements of patches that are gathered at a time. A CPU keeps them in its caches; a GPU wants few launches.
 */
#define TENSOR_CPU_PATCH_ELEMENTS (INT64_C(1) << 19)
#define TENSOR_GPU_PATCH_ELEMENTS (INT64_C(1) << 26)
/* From this many positions in a sample, a convolution of one tap is fastest as the plain product that it is.
 */
#define TENSOR_POINTWISE_POSITIONS 512

/* The tensors of a tensor_convolve_task. None has history. */
typedef struct {
    tensor_windows windows;
    const tensor_t *input, *output, *weight, *bias;
    bool finds_weight;
} tensor_conv_pass;

/* The patches of a box, as [samples, groups, taps of a group, windows]. For one tap that needs no copy. */
static tensor_t *tensor_grouped_patches(const tensor_conv_pass *pass, const tensor_box *box) {
    return tensor_reshape(tensor_patches_of(pass->input, &pass->windows, box),
                          TENSOR_DIMS(box->samples.count, tensor_size(pass->weight, 0),
                                      tensor_size(pass->weight, 2), box->rows.count * box->columns.count));
}

static tensor_dims tensor_grouped_shape(const tensor_conv_pass *pass, const tensor_box *box) {
    return TENSOR_DIMS(box->samples.count, tensor_size(pass->weight, 0), tensor_size(pass->weight, 1),
                       box->rows.count * box->columns.count);
}

static bool tensor_multiply_for_output(const tensor_conv_pass *pass, const tensor_box *box) {
    tensor_dims shape = tensor_grouped_shape(pass, box);
    tensor_matrix_product product = {pass->weight, tensor_grouped_patches(pass, box), NULL, 0, 1, false};
    if (pass->bias != TENSOR_NONE) {
        product.addend = tensor_reshape(pass->bias, TENSOR_DIMS(shape.at[1], shape.at[2], 1));
        product.beta = 1;
        if (!product.addend) return false;
    }
    const tensor_t *target = tensor_box_within(pass->output, box);
    if (!product.b || !target) return false;
    const int64_t *strides = tensor_array_of(target)->strides.at;
    bool is_direct = box->rows.count == 1 || strides[2] == box->columns.count * strides[3];
    const tensor_t *sums =
        is_direct ? tensor_view(target, shape) : tensor_new(&shape, tensor_options_of(target));
    if (!sums || !tensor_product_launch(sums, &product)) return false;
    if (is_direct) return true;
    sums = tensor_view_as(sums, target);
    return sums && tensor_copy_elements(target, sums);
}

static bool tensor_multiply_for_weight(const tensor_conv_pass *pass, const tensor_box *box, tensor_t *total) {
    /* Both factors are [groups, channels or taps, windows of all the samples]. */
    tensor_t *patches =
        tensor_movedim(tensor_patches_of(pass->input, &pass->windows, box), TENSOR_DIMS(0), TENSOR_DIMS(3));
    tensor_t *grad = tensor_transpose(tensor_box_within(pass->output, box), 0, 1);
    int64_t groups = tensor_size(total, 0), windows = tensor_box_positions(box);
    patches = tensor_reshape(patches, TENSOR_DIMS(groups, tensor_size(total, 2), windows));
    grad = tensor_reshape(grad, TENSOR_DIMS(groups, tensor_size(total, 1), windows));
    return tensor_baddbmm_(total, tensor_type_as(grad, total), tensor_mT(tensor_type_as(patches, total)), 1,
                           1) != NULL;
}

static bool tensor_compose_convolution(const tensor_conv_pass *pass) {
    const tensor_array *weight = tensor_array_of(pass->weight);
    int64_t elements = weight->device == TENSOR_CPU ? TENSOR_CPU_PATCH_ELEMENTS : TENSOR_GPU_PATCH_ELEMENTS;
    /* A box has enough windows to be worth a pass over the weight. */
    int64_t windows =
        tensor_greater(elements / (weight->shape.at[0] * weight->shape.at[2]), TENSOR_POINTWISE_POSITIONS);
    tensor_boxes boxes = tensor_cut_image(tensor_array_of(pass->output), windows);
    tensor_t *total =
        pass->finds_weight
            ? tensor_new_zeroed(&weight->shape, tensor_compute_dtype(weight->dtype) | weight->device)
            : TENSOR_NONE;
    bool done = total != NULL;
    for (int64_t number = 0; done && number < boxes.count; number++) {
        tensor_box box = tensor_box_at(&boxes, number);
        tensor_scope scope = tensor_scope_begin();
        done = pass->finds_weight ? tensor_multiply_for_weight(pass, &box, total)
                                  : tensor_multiply_for_output(pass, &box);
        tensor_scope_end(scope);
    }
    return done && (!pass->finds_weight || tensor_copy_elements(pass->weight, total));
}

static bool tensor_is_plain_product(const tensor_conv_pass *pass) {
    const tensor_window_axis *rows = &pass->windows.rows, *columns = &pass->windows.columns;
    return !pass->finds_weight && tensor_size(pass->weight, 0) == 1 &&
           tensor_window_taps(&pass->windows) == 1 && rows->size == rows->count &&
           columns->size == columns->count && rows->count * columns->count >= TENSOR_POINTWISE_POSITIONS;
}

/* What is sought is a sum of nothing. */
static bool tensor_convolve_nothing(const tensor_conv_pass *pass) {
    const tensor_t *result = pass->finds_weight ? pass->weight : pass->output;
    if (pass->bias == TENSOR_NONE) return tensor_fill_new((tensor_t *)result, tensor_int_number(0)) != NULL;
    const tensor_t *bias = tensor_reshape(pass->bias, TENSOR_DIMS(tensor_numel(pass->bias), 1, 1));
    return bias && tensor_copy_elements(result, bias);
}

static bool tensor_run_conv_pass(const tensor_conv_pass *pass) {
    if (!pass->input || !pass->output || !pass->weight || !pass->bias) return false;
    if (tensor_numel(pass->input) == 0 || tensor_numel(pass->output) == 0 || tensor_numel(pass->weight) == 0)
        return tensor_convolve_nothing(pass);
    const tensor_array *input = tensor_array_of(pass->input);
    const tensor_backend *backend = tensor_backend_of(input->device);
    if (!backend->convolve || !(input->dtype & TENSOR_FLOATS) || tensor_is_plain_product(pass))
        return tensor_compose_convolution(pass);
    tensor_convolve_task task = {pass->windows,
                                 input,
                                 tensor_array_of(pass->output),
                                 tensor_array_of(pass->weight),
                                 pass->bias == TENSOR_NONE ? NULL : tensor_array_of(pass->bias),
                                 pass->finds_weight};
    return TENSOR_LAUNCH(input->device, convolve, &task);
}

/* ---- The transposed convolution ----
 *
 * The input's elements that are a stride apart form a phase. The same few taps reach all of a phase, so it is
 * an ordinary convolution of the output with those taps in reverse order, and nothing is scattered. */

typedef struct {
    tensor_window_axis windows;
    int64_t first_tap, tap_step; /* of the reversed kernel */
} tensor_phase;

static tensor_phase tensor_phase_of(const tensor_window_axis *axis, int64_t first) {
    int64_t divisor = axis->stride;
    for (int64_t other = axis->dilation, rest; other != 0; divisor = other, other = rest)
        rest = divisor % other;
    tensor_phase phase = {
        {axis->count, tensor_divide_up(axis->size - first, axis->stride), 0, 1, axis->dilation / divisor, 0},
        0,
        axis->stride / divisor};
    /* Where the window starts whose first reversed tap falls on `first`. */
    int64_t start = first + axis->padding - (tensor_window_extent(axis) - 1);
    for (; phase.first_tap < axis->kernel && start % axis->stride != 0; phase.first_tap++)
        start += axis->dilation;
    phase.windows.kernel = tensor_divide_up(axis->kernel - phase.first_tap, phase.tap_step);
    phase.windows.padding = -start / axis->stride;
    return phase;
}

/* `whole` is the forward pass, but its weight is [groups, outputs, reversed kernel..., inputs]. */
static bool tensor_convolve_phase(const tensor_conv_pass *whole, int64_t row, int64_t column) {
    tensor_phase down = tensor_phase_of(&whole->windows.rows, row),
                 across = tensor_phase_of(&whole->windows.columns, column);
    tensor_box box = {
        {0, tensor_size(whole->input, 0)}, {row, down.windows.count}, {column, across.windows.count}};
    const tensor_t *target = tensor_strided_box_within(whole->input, &box, &whole->windows);
    tensor_t *taps = tensor_slice(whole->weight, 2, down.first_tap, INT64_MAX, down.tap_step);
    taps = tensor_slice(taps, 3, across.first_tap, INT64_MAX, across.tap_step);
    tensor_conv_pass pass = {{down.windows, across.windows},        whole->output, target,
                             tensor_mT(tensor_flatten(taps, 1, 3)), whole->bias,   false};
    return tensor_run_conv_pass(&pass);
}

static bool tensor_convolve_phases(tensor_conv_pass *pass, int64_t groups) {
    tensor_t *weight = tensor_contiguous(tensor_permute(pass->weight, TENSOR_DIMS(0, 2, 3, 1)));
    if (tensor_window_taps(&pass->windows) > 1) weight = tensor_flip(weight, TENSOR_DIMS(1, 2));
    pass->weight = tensor_unflatten(weight, 0, TENSOR_DIMS(groups, tensor_size(pass->weight, 0) / groups));
    const tensor_window_axis *rows = &pass->windows.rows, *columns = &pass->windows.columns;
    bool done = pass->weight && pass->output && pass->bias;
    for (int64_t row = 0; done && row < tensor_lesser(rows->stride, rows->size); row++) {
        for (int64_t column = 0; done && column < tensor_lesser(columns->stride, columns->size); column++) {
            tensor_scope scope = tensor_scope_begin();
            done = tensor_convolve_phase(pass, row, column);
            tensor_scope_end(scope);
        }
    }
    return done;
}

/* ---- The op ---- */

static tensor_t *tensor_convolve_backward(const tensor_step *step, int input) {
    if (input == TENSOR_CONV_BIAS) return tensor_sum_dim(step->grad, TENSOR_DIMS(0, 2, 3), false);
    tensor_convolution conv = *(const tensor_convolution *)step->state;
    const tensor_t *operands[TENSOR_CONV_BIAS];
    for (int role = 0; role < TENSOR_CONV_BIAS; role++) {
        operands[role] = role == input              ? TENSOR_NONE
                         : role == (int)conv.sought ? step->grad
                                                    : tensor_saved(step, role);
        if (!operands[role]) return NULL;
    }
    conv.sought = (tensor_conv_role)input;
    return tensor_convolve(&conv, operands[0], operands[1], operands[2], TENSOR_NONE);
}

static tensor_t *tensor_new_sought(const tensor_convolution *conv, tensor_options options) {
    const tensor_window_axis *rows = &conv->windows.rows, *columns = &conv->windows.columns;
    const tensor_dims shapes[] = {
        {4, {conv->samples, conv->inputs, rows->size, columns->size}},
        {4, {conv->outputs, conv->inputs / conv->groups, rows->kernel, columns->kernel}},
        {4, {conv->samples, conv->outputs, rows->count, columns->count}}};
    return tensor_new_formatted(&shapes[conv->sought], options,
                                conv->channels_last && conv->sought != TENSOR_CONV_WEIGHT);
}

tensor_t *tensor_convolve(const tensor_convolution *conv, const tensor_t *input, const tensor_t *weight,
                          const tensor_t *output, const tensor_t *bias) {
    tensor_t *result = tensor_new_sought(conv, tensor_options_of(input == TENSOR_NONE ? weight : input));
    if (!result) return NULL;
    tensor_conv_pass pass = {conv->windows,
                             input == TENSOR_NONE ? result : tensor_detach(input),
                             output == TENSOR_NONE ? result : tensor_detach(output),
                             weight == TENSOR_NONE ? result : tensor_detach(weight),
                             bias == TENSOR_NONE ? bias : tensor_detach(bias),
                             conv->sought == TENSOR_CONV_WEIGHT};
    if (conv->sought == TENSOR_CONV_INPUT) {
        if (tensor_numel(result) > 0 && !tensor_convolve_phases(&pass, conv->groups)) return NULL;
    } else {
        pass.weight = tensor_reshape(
            pass.weight, TENSOR_DIMS(conv->groups, conv->outputs / conv->groups,
                                     conv->inputs / conv->groups * tensor_window_taps(&conv->windows)));
        if (!tensor_run_conv_pass(&pass)) return NULL;
    }
    return tensor_record(result, tensor_convolve_backward, TENSOR_LIST(input, weight, output, bias),
                         TENSOR_LIST(input, weight, output), TENSOR_STATE(*conv));
}
