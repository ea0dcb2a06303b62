/* The elementwise kernels. One moves octets, for rows of the dtypes of training that are contiguous or repeat
 * an element. The other takes any dtypes and strides. */
#ifndef TENSOR_CUDA_KERNELS_MAP_CUH
#define TENSOR_CUDA_KERNELS_MAP_CUH

#include "cuda/kernels/map_rows.cuh"
#include "cuda/kernels/octets.cuh"
#include "cuda/kernels/walk.cuh"

/* `numbers` is as in tensor_map_task. */
struct tensor_cuda_map_call {
    tensor_map op;
    unsigned numbers;
    const tensor_plan &plan;

    bool is_number(int operand) const {
        return numbers >> operand & 1;
    }
    template <typename Lane> Lane number(int operand) const {
        tensor_element element;
        memcpy(&element, plan.data[operand], sizeof element);
        return plan.dtypes[operand] == TENSOR_FLOAT64 ? (Lane)element.real : (Lane)element.integer;
    }
};

/* ---- Strands */

#define TENSOR_CUDA_MAP_OPERANDS (1 + TENSOR_FORMULA_MAX_INPUTS)

template <typename Lane> struct tensor_cuda_strand_map {
    tensor_map op;
    tensor_dtype dtypes[TENSOR_CUDA_MAP_OPERANDS]; /* 0 for a number, and for an input that the op lacks */
    Lane numbers[TENSOR_CUDA_MAP_OPERANDS];
    tensor_cuda_strands<TENSOR_CUDA_MAP_OPERANDS> strands;
};

template <typename Lane> TENSOR_CUDA_KERNEL tensor_cuda_map_strands(const tensor_cuda_strand_map<Lane> job) {
    char *starts[TENSOR_CUDA_MAP_OPERANDS];
    int count = job.strands.find(starts);
    if (count == 0) return;
    Lane x[TENSOR_CUDA_MAP_OPERANDS][TENSOR_CUDA_STRAND];
    TENSOR_CUDA_UNROLL
    for (int k = 1; k < TENSOR_CUDA_MAP_OPERANDS; k++) {
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
            x[k][i] = job.numbers[k];
        if (job.dtypes[k]) tensor_cuda_load_some(x[k], starts[k], job.strands.steps[k], count, job.dtypes[k]);
    }
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        x[0][i] = tensor_cuda_evaluate(job.op, x[1][i], x[2][i], x[3][i], x[4][i], x[5][i]);
    tensor_cuda_store_some(starts[0], job.strands.steps[0], count, job.dtypes[0], x[0]);
}

template <typename Lane> static bool tensor_cuda_launch_strands(const tensor_cuda_map_call &call) {
    tensor_cuda_strand_map<Lane> job = {
        call.op, {}, {}, tensor_cuda_strands_of<TENSOR_CUDA_MAP_OPERANDS>(call.plan)};
    for (int k = 0; k < call.plan.operands; k++) {
        if (call.is_number(k))
            job.numbers[k] = call.number<Lane>(k);
        else
            job.dtypes[k] = call.plan.dtypes[k];
    }
    return tensor_cuda_run_threads(tensor_cuda_map_strands<Lane>, job.strands.walk.count, job);
}

/* ---- Octets */

/* Enough for a bias, or a statistic of each row or each channel. */
#define TENSOR_CUDA_OCTET_AXES 3

struct tensor_cuda_octet_operand {
    char *data;                               /* NULL for a number */
    uint32_t strides[TENSOR_CUDA_OCTET_AXES]; /* that of axis 0 leads to the next quad, or is 0 */
    uint32_t number;                          /* the bits of a float */
    tensor_dtype dtype;
};

template <int Inputs> struct tensor_cuda_octet_map {
    tensor_map op;
    uint32_t quads;
    bool is_joined;
    tensor_cuda_divisor quads_in_row, rows_in_plane;
    tensor_cuda_octet_operand operands[1 + Inputs];
};

/* A flat plan has one axis, and spares its kernel a third of the instructions. */
template <bool IsFlat> struct tensor_cuda_quad_position {
    uint32_t column, row = 0, plane = 0;

    template <typename Job>
    TENSOR_CUDA_INLINE tensor_cuda_quad_position(uint32_t quad, const Job &job) : column(quad) {
        if constexpr (!IsFlat) {
            uint32_t rows = job.quads_in_row.divide_small(quad);
            column -= rows * (uint32_t)job.quads_in_row.value;
            plane = job.rows_in_plane.divide_small(rows);
            row = rows - plane * (uint32_t)job.rows_in_plane.value;
        }
    }
    TENSOR_CUDA_INLINE char *in(const tensor_cuda_octet_operand &operand) const {
        return operand.data + (uint64_t)column * operand.strides[0] + (uint64_t)row * operand.strides[1] +
               (uint64_t)plane * operand.strides[2];
    }
};

static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_fetch_input(const tensor_cuda_octet_operand &input,
                                                                    tensor_cuda_octet_place place) {
    if (input.strides[0]) return tensor_cuda_fetch_octet(place);
    return input.data ? tensor_cuda_fetch_repeated(place)
                      : tensor_cuda_repeated_octet(input.number, input.number);
}

template <tensor_cuda_cost Cost, int Inputs, bool IsFlat>
TENSOR_CUDA_KERNEL tensor_cuda_map_octets(const tensor_cuda_octet_map<Inputs> job) {
    uint32_t quad = 2 * TENSOR_CUDA_BLOCK * blockIdx.x + (job.is_joined ? 2 : 1) * threadIdx.x;
    uint32_t other = quad + (job.is_joined ? 1 : TENSOR_CUDA_BLOCK);
    if (quad >= job.quads) return;
    const tensor_cuda_quad_position<IsFlat> first(quad, job), second(other < job.quads ? other : quad, job);
    auto place_of = [&](const tensor_cuda_octet_operand &operand) {
        return tensor_cuda_octet_place{first.in(operand), second.in(operand), operand.dtype, job.is_joined};
    };

    tensor_cuda_octet octets[Inputs];
    float values[Inputs][TENSOR_CUDA_OCTET];
    TENSOR_CUDA_UNROLL
    for (int k = 0; k < Inputs; k++)
        octets[k] = tensor_cuda_fetch_input(job.operands[1 + k], place_of(job.operands[1 + k]));
    TENSOR_CUDA_UNROLL
    for (int k = 0; k < Inputs; k++)
        tensor_cuda_decode_octet(values[k], octets[k], job.operands[1 + k].dtype);
    tensor_cuda_evaluate_all<Cost>(job.op, values);
    tensor_cuda_store_octet(place_of(job.operands[0]), values[0]);
}

/* The elements that one access may take from every operand: an octet, a quad, or 0 if octets do not suit. */
static int tensor_cuda_map_width(const tensor_cuda_map_call &call) {
    const tensor_plan &plan = call.plan;
    if (plan.axes > TENSOR_CUDA_OCTET_AXES || plan.count / TENSOR_CUDA_QUAD > INT32_MAX) return 0;
    if (plan.strides[0][0] == 0) return 0;
    int64_t width = tensor_lesser(tensor_cuda_common_power((uint64_t)plan.sizes[0]), TENSOR_CUDA_OCTET);
    for (int k = 0; k < plan.operands; k++) {
        if (call.is_number(k)) continue;
        int bytes = tensor_cuda_bytes(plan.dtypes[k]);
        if (!(plan.dtypes[k] & TENSOR_CUDA_OCTET_DTYPES)) return 0;
        for (int axis = 1; axis < plan.axes; axis++)
            if (plan.strides[axis][k] > UINT32_MAX || (k == 0 && plan.strides[axis][k] == 0)) return 0;
        if (plan.strides[0][k] == 0) continue;
        if (plan.strides[0][k] != bytes) return 0;
        width = tensor_lesser(width, tensor_cuda_alignment(plan, k, 1) / bytes);
    }
    return width < TENSOR_CUDA_QUAD ? 0 : (int)width;
}

template <tensor_cuda_cost Cost, int Inputs>
static bool tensor_cuda_launch_octets(const tensor_cuda_map_call &call, [[maybe_unused]] int width) {
    if constexpr (Cost == TENSOR_CUDA_UNGROUPED) {
        return tensor_cuda_launch_strands<float>(call);
    } else {
        const tensor_plan &plan = call.plan;
        tensor_cuda_octet_map<Inputs> job = {call.op,
                                             (uint32_t)(plan.count / TENSOR_CUDA_QUAD),
                                             width == TENSOR_CUDA_OCTET,
                                             tensor_cuda_divisor_of(plan.sizes[0] / TENSOR_CUDA_QUAD),
                                             tensor_cuda_divisor_of(plan.axes > 1 ? plan.sizes[1] : 1),
                                             {}};
        for (int k = 0; k <= Inputs; k++) {
            tensor_cuda_octet_operand &operand = job.operands[k];
            if (call.is_number(k)) {
                operand.number = tensor_float_bits(call.number<float>(k));
                operand.dtype = TENSOR_FLOAT32;
                continue;
            }
            operand.data = plan.data[k];
            operand.dtype = plan.dtypes[k];
            for (int axis = 0; axis < plan.axes; axis++)
                operand.strides[axis] = (uint32_t)plan.strides[axis][k];
            operand.strides[0] *= TENSOR_CUDA_QUAD;
        }
        auto kernel = plan.axes == 1 ? tensor_cuda_map_octets<Cost, Inputs, true>
                                     : tensor_cuda_map_octets<Cost, Inputs, false>;
        return tensor_cuda_run_threads(kernel, tensor_divide_up(job.quads, 2), job);
    }
}

/* ---- The choice */

/* `dtype` and `numbers` are as in tensor_map_task. */
static bool tensor_cuda_apply(tensor_map op, tensor_dtype dtype, unsigned numbers, const tensor_plan &plan) {
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers) \
    tensor_cuda_launch_octets<tensor_cuda_cost_of(TENSOR_MAP_##id, TENSOR_FLOAT_FORMULA_##floats), inputs>,
    static bool (*const on_octets[])(const tensor_cuda_map_call &, int) = {TENSOR_MAPS(TENSOR_CUDA_ROW)};
#undef TENSOR_CUDA_ROW
    if (plan.count == 0) return true;
    tensor_cuda_map_row row = tensor_cuda_map_row_of(op);
    tensor_dtype compute = tensor_formula_dtype(row.kind, row.has_integer_formula, dtype);
    return tensor_cuda_body_and_tail(plan, [&](const tensor_plan &part) {
        const tensor_cuda_map_call call = {op, numbers, part};
        int width = compute == TENSOR_FLOAT32 ? tensor_cuda_map_width(call) : 0;
        if (width) return on_octets[op](call, width);
        return tensor_cuda_with_lane(
            compute, [&](auto lane) { return tensor_cuda_launch_strands<decltype(lane)>(call); });
    });
}

static bool tensor_cuda_map(const tensor_map_task *task) {
    return TENSOR_REQUIRE(!task->custom, TENSOR_ERROR_DEVICE,
                          "a C loop cannot run on a GPU: move the inputs with tensor_cpu") &&
           tensor_cuda_apply(task->op, task->dtype, task->numbers, task->plan);
}

#endif
