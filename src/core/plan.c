/* Builds and runs iteration plans. */
#include "core/plan.h"
#include "base/pool.h"

/* The stride in elements along an axis of `shape`, once the array is broadcast to it. */
static int64_t tensor_broadcast_stride(const tensor_array *array, const tensor_dims *shape, int axis) {
    int own = axis - (shape->count - array->shape.count);
    return own < 0 || array->shape.at[own] != shape->at[axis] ? 0 : array->strides.at[own];
}

/* Positive if axis `a` belongs outside axis `b`, negative if inside, 0 if no array says. */
static int tensor_compare_axes(const tensor_dims *shape, const tensor_array *const *arrays, int count, int a,
                               int b) {
    for (int operand = 0; operand < count; operand++) {
        int64_t a_stride = tensor_broadcast_stride(arrays[operand], shape, a);
        int64_t b_stride = tensor_broadcast_stride(arrays[operand], shape, b);
        if (a_stride == 0 || b_stride == 0) continue;
        if (a_stride != b_stride) return a_stride < b_stride ? -1 : 1;
        if (shape->at[a] > shape->at[b]) return 1;
    }
    return 0;
}

/* Lists the axes from the innermost out. Broadcasting makes the comparison partial, so it takes this very
 * insertion sort, which looks past undecided pairs, to arrive at the strides that PyTorch gives. */
static void tensor_order_axes(const tensor_dims *shape, const tensor_array *const *arrays, int count,
                              int *order) {
    for (int place = 0; place < shape->count; place++) {
        int axis = shape->count - 1 - place;
        int at = place;
        order[at] = axis;
        for (int inner = place - 1; inner >= 0; inner--) {
            int comparison = tensor_compare_axes(shape, arrays, count, order[inner], axis);
            if (comparison < 0) break;
            if (comparison == 0) continue;
            order[at] = order[inner];
            order[inner] = axis;
            at = inner;
        }
    }
}

static bool tensor_continues_axis(const tensor_plan *plan, const int64_t *strides) {
    int last = plan->axes - 1;
    for (int operand = 0; operand < plan->operands; operand++)
        if (strides[operand] != plan->strides[last][operand] * plan->sizes[last]) return false;
    return true;
}

void tensor_plan_build(tensor_plan *plan, const tensor_dims *shape, const tensor_array *const *arrays,
                       int count, tensor_plan_order order) {
    int64_t bytes[TENSOR_MAX_OPERANDS];
    plan->operands = count;
    plan->count = tensor_dims_product(shape);
    for (int operand = 0; operand < count; operand++) {
        plan->data[operand] = arrays[operand]->data;
        plan->dtypes[operand] = arrays[operand]->dtype;
        plan->strides[0][operand] = bytes[operand] = tensor_dtype_bytes(arrays[operand]->dtype);
    }
    if (plan->count <= 1) {
        plan->axes = 1;
        plan->sizes[0] = plan->count;
        return;
    }

    int axes[TENSOR_MAX_DIMS];
    tensor_order_axes(shape, arrays, order == TENSOR_MEMORY_ORDER ? count : 0, axes);
    plan->axes = 0;
    for (int place = 0; place < shape->count; place++) {
        int64_t size = shape->at[axes[place]];
        if (size == 1) continue;
        int64_t *strides = plan->strides[plan->axes];
        for (int operand = 0; operand < count; operand++)
            strides[operand] = tensor_broadcast_stride(arrays[operand], shape, axes[place]) * bytes[operand];
        if (plan->axes > 0 && tensor_continues_axis(plan, strides))
            plan->sizes[plan->axes - 1] *= size;
        else
            plan->sizes[plan->axes++] = size;
    }
}

static void tensor_plan_move(const tensor_plan *plan, char **data, int axis, int64_t steps) {
    for (int operand = 0; operand < plan->operands; operand++)
        data[operand] += steps * plan->strides[axis][operand];
}

void tensor_plan_visit(const tensor_plan *plan, int64_t begin, int64_t end, tensor_run_fn *run,
                       void *context) {
    if (begin >= end) return;
    char *data[TENSOR_MAX_OPERANDS];
    int64_t position[TENSOR_MAX_DIMS] = {0};
    memcpy(data, plan->data, sizeof data);
    int64_t rest = begin;
    for (int axis = 0; rest > 0; axis++) {
        position[axis] = rest % plan->sizes[axis];
        rest /= plan->sizes[axis];
        tensor_plan_move(plan, data, axis, position[axis]);
    }

    for (int64_t left = end - begin;;) {
        int64_t count = tensor_lesser(plan->sizes[0] - position[0], left);
        run(context, data, plan->strides[0], count);
        left -= count;
        if (left == 0) return;
        int axis = 0;
        do {
            if (position[axis] > 0) tensor_plan_move(plan, data, axis, -position[axis]);
            position[axis++] = 0;
        } while (position[axis] + 1 == plan->sizes[axis]);
        position[axis]++;
        tensor_plan_move(plan, data, axis, 1);
    }
}

typedef struct {
    const tensor_plan *plan;
    tensor_run_fn *run;
    void *context;
} tensor_plan_job;

static void tensor_plan_visit_range(void *context, int64_t begin, int64_t end) {
    const tensor_plan_job *job = (const tensor_plan_job *)context;
    tensor_plan_visit(job->plan, begin, end, job->run, job->context);
}

void tensor_plan_run(const tensor_plan *plan, int64_t grain, tensor_run_fn *run, void *context) {
    if (plan->axes == 1 && plan->count > 0 && plan->count <= grain) {
        run(context, plan->data, plan->strides[0], plan->count);
        return;
    }
    tensor_plan_job job = {plan, run, context};
    tensor_parallel_for(plan->count, grain, tensor_plan_visit_range, &job);
}

static bool tensor_all_contiguous(const tensor_dims *shape, const tensor_array *const *arrays, int count) {
    for (int operand = 0; operand < count; operand++)
        if (!tensor_dims_equal(&arrays[operand]->shape, shape) ||
            !tensor_array_is_contiguous(arrays[operand]))
            return false;
    return true;
}

void tensor_result_strides(const tensor_dims *shape, const tensor_array *const *inputs, int count,
                           tensor_dims *strides) {
    int axes[TENSOR_MAX_DIMS];
    tensor_order_axes(shape, inputs, tensor_all_contiguous(shape, inputs, count) ? 0 : count, axes);
    uint64_t stride = 1; /* may wrap, for a shape that is yet to be refused */
    strides->count = shape->count;
    for (int place = 0; place < shape->count; place++) {
        strides->at[axes[place]] = (int64_t)stride;
        stride *= (uint64_t)tensor_greater(shape->at[axes[place]], 1);
    }
}

bool tensor_write_disturbs(const tensor_array *output, const tensor_array *input) {
    if (!tensor_arrays_may_overlap(output, input)) return false;
    if (output->data != input->data ||
        tensor_dtype_bytes(output->dtype) != tensor_dtype_bytes(input->dtype) ||
        input->shape.count > output->shape.count)
        return true;
    for (int axis = 0; axis < output->shape.count; axis++)
        if (output->shape.at[axis] > 1 &&
            output->strides.at[axis] != tensor_broadcast_stride(input, &output->shape, axis))
            return true;
    return false;
}
