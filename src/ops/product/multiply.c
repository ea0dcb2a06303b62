/* The general matrix product: its checks, its derivative, and its three ways to deliver a result. */
#include "ops/product/multiply.h"

#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/elements.h"
#include "ops/api/views.h"
#include "ops/output.h"
#include "ops/record.h"

TENSOR_PRIVATE tensor_t *tensor_as_matrix(const tensor_t *t, int row_axes) {
    if (!tensor_valid(t)) return NULL;
    const tensor_dims *shape = &tensor_array_of(t)->shape;
    int64_t sizes[2] = {1, 1};
    for (int axis = 0; axis < shape->count; axis++)
        sizes[axis >= row_axes] *= shape->at[axis];
    return shape->count == 2 && row_axes == 1 ? tensor_same(t)
                                              : tensor_reshape(t, TENSOR_DIMS(sizes[0], sizes[1]));
}

/* ---- Checks ---- */

static bool tensor_check_product_dtypes(const tensor_matrix_product *product) {
    tensor_dtype dtype = tensor_array_of(product->a)->dtype;
    const tensor_t *addend = product->addend;
    if (TENSOR_LIKELY(dtype != TENSOR_BOOL && tensor_array_of(product->b)->dtype == dtype &&
                      (!addend || tensor_array_of(addend)->dtype == dtype)))
        return true;
    const char *a_name = product->b_is_weight ? "the input" : "the first factor";
    const char *b_name = product->b_is_weight ? "the weight" : "the second factor";
    const char *addend_name = product->b_is_weight ? "the bias" : "the tensor added";
    bool (*check)(const tensor_t *, const char *, const tensor_t *, const char *) =
        product->b_is_weight ? tensor_check_same_dtype : tensor_check_peer_dtypes;
    return check(product->a, a_name, product->b, b_name) &&
           (!addend || check(addend, addend_name, product->b, b_name)) &&
           tensor_check_dtype_in(dtype, TENSOR_NUMBERS, a_name);
}

static TENSOR_COLD bool tensor_refuse_factors(const tensor_matrix_product *product, int64_t left,
                                              int64_t right, const char *rule) {
    return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                         product->b_is_weight
                             ? "the input %s does not fit the weight %s: %" PRId64 " must equal %" PRId64 "%s"
                             : "cannot multiply %s by %s: %" PRId64 " must equal %" PRId64 "%s",
                         tensor_shape_text(product->a), tensor_shape_text(product->b), left, right, rule);
}

/* Gives the shape of the result. */
static bool tensor_check_factor_shapes(const tensor_matrix_product *product, tensor_dims *shape) {
    const tensor_dims *a = &tensor_array_of(product->a)->shape;
    const tensor_dims *b = &tensor_array_of(product->b)->shape;
    if (a->count == 0 || b->count == 0)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "cannot multiply %s by %s: both need a dimension; to scale, use tensor_mul",
                             tensor_dims_text(a), tensor_dims_text(b));
    int64_t depth = b->at[b->count == 1 || product->b_is_weight ? b->count - 1 : b->count - 2];
    if (a->at[a->count - 1] != depth) return tensor_refuse_factors(product, a->at[a->count - 1], depth, "");

    int count = 0;
    for (int from_end = a->count > b->count ? a->count : b->count; from_end > 2; from_end--) {
        int64_t left = from_end <= a->count ? a->at[a->count - from_end] : 1;
        int64_t right = from_end <= b->count ? b->at[b->count - from_end] : 1;
        if (left != right && left != 1 && right != 1)
            return tensor_refuse_factors(product, left, right, ", or one of these batch sizes be 1");
        shape->at[count++] = left == 1 ? right : left;
    }
    if (a->count > 1) shape->at[count++] = a->at[a->count - 2];
    if (b->count > 1) shape->at[count++] = b->at[product->b_is_weight ? 0 : b->count - 1];
    shape->count = count;
    return true;
}

static bool tensor_check_product(const tensor_matrix_product *product, tensor_dims *shape) {
    return tensor_check_factor_shapes(product, shape) && tensor_check_product_dtypes(product) &&
           (!product->addend || tensor_check_expands(&tensor_array_of(product->addend)->shape, shape));
}

/* ---- The derivative ---- */

typedef struct {
    double beta, alpha;
    bool b_is_weight;
    bool is_column_major[2]; /* of each factor, as it is stored; its gradient gets the same layout */
} tensor_product_state;

static bool tensor_is_column_major(const tensor_t *t) {
    const tensor_array *array = tensor_array_of(t);
    return array->shape.count == 2 && array->strides.at[0] == 1 && array->strides.at[1] > 1;
}

/* alpha * (left @ right), transposed in memory if asked. */
static tensor_t *tensor_factor_gradient(const tensor_t *left, const tensor_t *right, double alpha,
                                        bool column_major) {
    tensor_matrix_product product = {column_major ? tensor_mT(right) : left,
                                     column_major ? tensor_mT(left) : right,
                                     NULL,
                                     0,
                                     alpha,
                                     false};
    if (!tensor_valid(product.a) || !tensor_valid(product.b)) return NULL;
    tensor_t *gradient = tensor_product_new(&product);
    return column_major ? tensor_mT(gradient) : gradient;
}

/* Here and below, `grad` has the axes back that vectors took from the result. */
static tensor_t *tensor_first_factor_gradient(const tensor_step *step, const tensor_t *grad) {
    const tensor_product_state *state = (const tensor_product_state *)step->state;
    const tensor_t *b = tensor_saved(step, 1);
    if (step->inputs[1].shape.count == 1)
        b = tensor_unsqueeze(b, 0);
    else if (!state->b_is_weight)
        b = tensor_mT(b);
    /* A vector's gradient comes out as a row, which the engine sums away like a broadcast axis. */
    return tensor_factor_gradient(grad, b, state->alpha, state->is_column_major[0]);
}

static tensor_t *tensor_second_factor_gradient(const tensor_step *step, const tensor_t *grad) {
    const tensor_product_state *state = (const tensor_product_state *)step->state;
    const tensor_t *a = tensor_saved(step, 0);
    int b_axes = step->inputs[1].shape.count;
    if (b_axes <= 2) {
        /* One tall product also does the sum over the batch. */
        a = tensor_as_matrix(a, tensor_dim(a) - 1);
        grad = tensor_as_matrix(grad, tensor_dim(grad) - 1);
    } else if (step->inputs[0].shape.count == 1) {
        a = tensor_unsqueeze(a, 0);
    }
    if (state->b_is_weight || b_axes == 1)
        return tensor_factor_gradient(tensor_mT(grad), a, state->alpha, state->is_column_major[1]);
    return tensor_factor_gradient(tensor_mT(a), grad, state->alpha, state->is_column_major[1]);
}

static tensor_t *tensor_product_backward(const tensor_step *step, int input) {
    const tensor_t *grad = step->grad;
    if (input == 2) {
        double beta = ((const tensor_product_state *)step->state)->beta;
        return beta == 1 ? tensor_same(grad) : tensor_mul(grad, tensor_scalar(beta));
    }
    if (step->inputs[1].shape.count == 1) grad = tensor_unsqueeze(grad, -1);
    if (step->inputs[0].shape.count == 1) grad = tensor_unsqueeze(grad, -2);
    return input == 0 ? tensor_first_factor_gradient(step, grad) : tensor_second_factor_gradient(step, grad);
}

/* What a node keeps of a product. */
typedef struct {
    const tensor_t *inputs[3], *saved[2];
    tensor_product_state state;
} tensor_product_record;

static tensor_list tensor_product_inputs(const tensor_matrix_product *product,
                                         tensor_product_record *record) {
    record->inputs[0] = product->a;
    record->inputs[1] = product->b;
    record->inputs[2] = product->addend;
    tensor_list inputs = {product->addend ? 3u : 2u, (tensor_t *const *)record->inputs};
    return inputs;
}

/* Fills in the state too. A factor is needed only for the other's gradient, so frozen weights keep no input.
 */
static tensor_list tensor_product_saved(const tensor_matrix_product *product, tensor_product_record *record) {
    tensor_product_state state = {product->beta,
                                  product->alpha,
                                  product->b_is_weight,
                                  {tensor_is_column_major(product->a), tensor_is_column_major(product->b)}};
    record->state = state;
    record->saved[0] = tensor_requires_grad(product->b) ? product->a : TENSOR_NONE;
    record->saved[1] = tensor_requires_grad(product->a) ? product->b : TENSOR_NONE;
    tensor_list saved = {2, (tensor_t *const *)record->saved};
    return saved;
}

/* ---- Delivery ---- */

/* Two matrices that fit, and nothing else. Were they small, the general checks would outlast the product. */
TENSOR_INLINE bool tensor_is_two_matrices(const tensor_matrix_product *product) {
    const tensor_array *a = tensor_array_of(product->a), *b = tensor_array_of(product->b);
    return !product->addend && !product->b_is_weight && product->alpha == 1 && a->shape.count == 2 &&
           b->shape.count == 2 && a->shape.at[1] == b->shape.at[0] && a->shape.at[0] > 1 &&
           a->shape.at[1] > 1 && b->shape.at[1] > 1 && a->dtype == b->dtype && a->dtype != TENSOR_BOOL;
}

TENSOR_PRIVATE tensor_t *tensor_product_new(const tensor_matrix_product *product) {
    const tensor_array *a = tensor_array_of(product->a), *b = tensor_array_of(product->b);
    const bool is_plain = tensor_is_two_matrices(product);
    tensor_dims shape;
    if (is_plain) {
        shape.count = 2;
        shape.at[0] = a->shape.at[0];
        shape.at[1] = b->shape.at[1];
    } else if (!tensor_check_product(product, &shape)) {
        return NULL;
    }
    tensor_t *result = tensor_new(&shape, a->dtype | a->device);
    if (!result || !(is_plain ? tensor_plain_product_launch(tensor_array_of(result), a, b)
                              : tensor_product_launch(result, product)))
        return NULL;

    tensor_product_record record;
    tensor_list inputs = tensor_product_inputs(product, &record);
    if (!tensor_is_recording(inputs)) return result;
    tensor_list saved = tensor_product_saved(product, &record);
    return tensor_record(result, tensor_product_backward, inputs, saved, TENSOR_STATE(record.state));
}

TENSOR_PRIVATE tensor_t *tensor_widening_product(const tensor_matrix_product *product) {
    if (tensor_array_of(product->a)->dtype == tensor_array_of(product->b)->dtype)
        return tensor_product_new(product);
    tensor_dims shape;
    tensor_t *result =
        tensor_check_factor_shapes(product, &shape) ? tensor_new(&shape, TENSOR_FLOAT32 | TENSOR_CPU) : NULL;
    return result && tensor_product_launch(result, product) ? result : NULL;
}

/* The product is checked, and `target` has its shape and dtype. */
static tensor_t *tensor_product_write(tensor_t *target, const tensor_matrix_product *given) {
    if (!tensor_check_distinct_elements(target) ||
        !tensor_check_result_device(tensor_array_of(given->a), target))
        return NULL;
    tensor_matrix_product product = *given;
    product.a = tensor_apart_from(target, given->a);
    product.b = tensor_apart_from(target, given->b);
    if (given->addend && given->addend != target) product.addend = tensor_apart_from(target, given->addend);
    if (!product.a || !product.b || (given->addend && !product.addend)) return NULL;

    tensor_product_record record;
    tensor_list inputs = tensor_product_inputs(&product, &record);
    tensor_list saved = tensor_product_saved(&product, &record);
    tensor_write write;
    if (!tensor_begin_write(&write, target, tensor_product_backward, inputs, saved,
                            TENSOR_STATE(record.state)))
        return NULL;
    return tensor_end_write(&write, tensor_product_launch(target, &product));
}

TENSOR_PRIVATE tensor_t *tensor_product_in_place(tensor_t *t, const tensor_matrix_product *product) {
    tensor_dims shape;
    if (!tensor_check_product(product, &shape)) return NULL;
    if (!tensor_dims_equal(&shape, &tensor_array_of(t)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "cannot write a product of shape %s in place into %s",
                           tensor_dims_text(&shape), tensor_shape_text(t));
    return tensor_product_write(t, product);
}

TENSOR_PRIVATE tensor_t *tensor_product_into(tensor_t *out, const tensor_matrix_product *product) {
    tensor_dims shape;
    tensor_product_record record;
    if (!tensor_valid(out) || !tensor_check_out(out, tensor_product_inputs(product, &record)) ||
        !tensor_check_product(product, &shape) ||
        !tensor_check_same_dtype(out, "the output", product->a, "the product"))
        return NULL;
    if (tensor_dims_equal(&shape, &tensor_array_of(out)->shape)) return tensor_product_write(out, product);
    return tensor_deliver(out, tensor_product_new(product));
}
