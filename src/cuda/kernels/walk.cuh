/* The iteration plan on the device: from a thread's position to the place of each operand. */
#ifndef TENSOR_CUDA_KERNELS_WALK_CUH
#define TENSOR_CUDA_KERNELS_WALK_CUH

#include "cuda/kernels/grid.cuh"

/* A GPU has no instruction that divides integers. Below 2^31, Granlund and Montgomery's multiplier does. */
struct tensor_cuda_divisor {
    int64_t value;
    uint32_t multiplier, shift;

    TENSOR_CUDA_INLINE uint32_t divide_small(uint32_t number) const {
        return (__umulhi(number, multiplier) + number) >> shift;
    }
    /* Leaves the quotient in `number`, and gives the remainder. */
    TENSOR_CUDA_INLINE int64_t split(int64_t &number) const {
        int64_t quotient = number <= INT32_MAX ? divide_small((uint32_t)number) : divide_large(number, value);
        int64_t remainder = number - quotient * value;
        number = quotient;
        return remainder;
    }
    static __device__ TENSOR_NO_INLINE int64_t divide_large(int64_t number, int64_t by) {
        return (int64_t)((uint64_t)number / (uint64_t)by);
    }
};

static tensor_cuda_divisor tensor_cuda_divisor_of(int64_t value) {
    if (value > INT32_MAX) return {value, 0, 31};
    uint32_t shift = (uint32_t)tensor_cuda_shift_for(value);
    uint64_t excess = ((uint64_t)1 << shift) - (uint64_t)value;
    return {value, excess ? (uint32_t)((excess << 32) / (uint64_t)value + 1) : 1, shift};
}

template <int Operands> struct tensor_cuda_walk {
    int64_t count; /* of positions */
    int axes;
    struct {
        tensor_cuda_divisor size;
        int64_t strides[Operands];
    } along[TENSOR_MAX_DIMS];

    /* Gives each operand's offset in bytes, and returns the position along axis 0. */
    TENSOR_CUDA_INLINE int64_t find(int64_t position, int64_t (&offsets)[Operands]) const {
        int64_t innermost = axes > 1 ? along[0].size.split(position) : position;
        TENSOR_CUDA_UNROLL
        for (int k = 0; k < Operands; k++)
            offsets[k] = innermost * along[0].strides[k];
        TENSOR_CUDA_ROLLED
        for (int axis = 1; axis < axes; axis++) {
            int64_t steps = axis + 1 < axes ? along[axis].size.split(position) : position;
            TENSOR_CUDA_UNROLL
            for (int k = 0; k < Operands; k++)
                offsets[k] += steps * along[axis].strides[k];
        }
        return innermost;
    }
};

/* Walks the plan's axes that are in the set, none of them empty. Operands that the plan lacks stay at 0. */
template <int Operands>
static tensor_cuda_walk<Operands> tensor_cuda_walk_of(const tensor_plan &plan, tensor_axes axes = ~0u) {
    tensor_cuda_walk<Operands> walk = {};
    walk.count = 1;
    for (int axis = 0; axis < plan.axes; axis++) {
        if (!(axes >> axis & 1)) continue;
        auto &along = walk.along[walk.axes++];
        along.size = tensor_cuda_divisor_of(plan.sizes[axis]);
        for (int k = 0; k < Operands && k < plan.operands; k++)
            along.strides[k] = plan.strides[axis][k];
        walk.count *= plan.sizes[axis];
    }
    return walk;
}

/* ---- Strands */

/* A thread takes a strand: up to this many elements, evenly spread along axis 0. They share the search for
 * their place, their loads overlap, and neighbouring threads still touch neighbouring elements. */
#define TENSOR_CUDA_STRAND 4

template <int Operands> struct tensor_cuda_strands {
    char *data[Operands];
    int64_t steps[Operands];         /* bytes from one element of a strand to the next */
    int64_t length;                  /* of axis 0 */
    tensor_cuda_walk<Operands> walk; /* over the first element of each strand */

    /* Gives where this thread's strand starts, and returns its number of elements, which may be 0. */
    TENSOR_CUDA_INLINE int find(char *(&starts)[Operands]) const {
        if (tensor_cuda_thread() >= walk.count) return 0;
        int64_t offsets[Operands];
        int64_t left = length - walk.find(tensor_cuda_thread(), offsets);
        int count = 0;
        TENSOR_CUDA_UNROLL
        for (int k = 0; k < Operands; k++)
            starts[k] = data[k] + offsets[k];
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
            count += i * walk.along[0].size.value < left;
        return count;
    }
};

template <int Operands> static tensor_cuda_strands<Operands> tensor_cuda_strands_of(const tensor_plan &plan) {
    tensor_cuda_strands<Operands> strands = {{}, {}, plan.sizes[0], tensor_cuda_walk_of<Operands>(plan)};
    int64_t apart = tensor_divide_up(plan.sizes[0], TENSOR_CUDA_STRAND);
    /* A warp's accesses stay aligned, where that idles few threads. */
    if (apart > TENSOR_CUDA_BLOCK) apart = tensor_divide_up(apart, TENSOR_CUDA_WARP) * TENSOR_CUDA_WARP;
    strands.walk.along[0].size = tensor_cuda_divisor_of(apart);
    strands.walk.count = plan.count / plan.sizes[0] * apart;
    for (int k = 0; k < Operands && k < plan.operands; k++) {
        strands.data[k] = plan.data[k];
        strands.steps[k] = apart * plan.strides[0][k];
    }
    return strands;
}

/* ---- Wider accesses */

#define TENSOR_CUDA_WIDEST 16

/* The greatest power of 2, up to TENSOR_CUDA_WIDEST, that divides all the numbers that are or-ed together. */
static int tensor_cuda_common_power(uint64_t numbers) {
    numbers |= TENSOR_CUDA_WIDEST;
    return (int)(numbers & (0 - numbers));
}

/* In bytes, of an operand's addresses at the positions where each axis below `first_axis` starts. */
static int tensor_cuda_alignment(const tensor_plan &plan, int operand, int first_axis) {
    uint64_t numbers = (uintptr_t)plan.data[operand];
    for (int axis = first_axis; axis < plan.axes; axis++)
        numbers |= (uint64_t)plan.strides[axis][operand];
    return tensor_cuda_common_power(numbers);
}

/* Makes each position stand for `factor` of them, which divides the size of axis 0. */
static void tensor_cuda_coarsen(tensor_plan &plan, int factor) {
    plan.count /= factor;
    plan.sizes[0] /= factor;
    for (int k = 0; k < plan.operands; k++)
        plan.strides[0][k] *= factor;
}

/* Calls `work` with a zero of a type that has so many bytes, up to TENSOR_CUDA_WIDEST. */
template <typename Work> static bool tensor_cuda_with_word(int bytes, Work work) {
    if (bytes == 1) return work(uint8_t());
    if (bytes == 2) return work(uint16_t());
    if (bytes == 4) return work(uint32_t());
    if (bytes == 8) return work(uint64_t());
    return work(uint4());
}

/* From this length on, wide accesses save more than a second launch costs. */
#define TENSOR_CUDA_LONG_RUN (1 << 20)

/* Runs the plan, or if it is one long run of an awkward length, its body and its tail apart. */
template <typename Run> static bool tensor_cuda_body_and_tail(const tensor_plan &plan, Run run) {
    int64_t tail = plan.count % TENSOR_CUDA_WIDEST;
    if (plan.axes > 1 || plan.count < TENSOR_CUDA_LONG_RUN || tail == 0) return run(plan);
    tensor_plan part = plan;
    part.count = part.sizes[0] = plan.count - tail;
    if (!run(part)) return false;
    for (int k = 0; k < plan.operands; k++)
        part.data[k] += part.count * plan.strides[0][k];
    part.count = part.sizes[0] = tail;
    return run(part);
}

#endif
