/* Elements of any dtype on the device. A kernel is compiled for a lane type (float, double or int64_t) and
 * learns its operands' dtypes when it runs, so kernels and dtypes do not multiply. All threads take the same
 * branch, and one branch serves several elements. Conversions are those of core/number.h. */
#ifndef TENSOR_CUDA_KERNELS_ELEMENTS_CUH
#define TENSOR_CUDA_KERNELS_ELEMENTS_CUH

#include "core/number.h"
#include "cuda/kernels/grid.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

/* Any byte but 0 is true. */
enum class tensor_cuda_bool : uint8_t {};
enum class tensor_cuda_float16 : uint16_t {};
enum class tensor_cuda_bfloat16 : uint16_t {};

TENSOR_HELPER TENSOR_ANYWHERE int tensor_cuda_bytes(tensor_dtype dtype) {
    if (dtype & (TENSOR_INT32 | TENSOR_FLOAT32)) return 4;
    if (dtype & (TENSOR_INT16 | TENSOR_HALVES)) return 2;
    return dtype & (TENSOR_INT64 | TENSOR_FLOAT64) ? 8 : 1;
}

template <typename Lane>
constexpr tensor_dtype tensor_cuda_dtype_of = std::is_same_v<Lane, float>    ? TENSOR_FLOAT32
                                              : std::is_same_v<Lane, double> ? TENSOR_FLOAT64
                                                                             : TENSOR_INT64;

/* Calls `work` with a zero of the lane type for `compute`. */
template <typename Work> static bool tensor_cuda_with_lane(tensor_dtype compute, Work work) {
    if (compute == TENSOR_FLOAT32) return work(float());
    if (compute == TENSOR_FLOAT64) return work(double());
    return work(int64_t());
}

/* Calls `work` with a zero of the type that stores `dtype`, which is one of `Dtypes`. */
template <tensor_dtype Dtypes, typename Work>
static TENSOR_CUDA_INLINE void tensor_cuda_with_stored(tensor_dtype dtype, Work work) {
#define TENSOR_CUDA_STORED(candidate, type)    \
    if constexpr ((Dtypes & (candidate)) != 0) \
        if (dtype == (candidate)) return work(type());
    TENSOR_CUDA_STORED(TENSOR_FLOAT32, float)
    TENSOR_CUDA_STORED(TENSOR_BFLOAT16, tensor_cuda_bfloat16)
    TENSOR_CUDA_STORED(TENSOR_FLOAT16, tensor_cuda_float16)
    TENSOR_CUDA_STORED(TENSOR_INT64, int64_t)
    TENSOR_CUDA_STORED(TENSOR_BOOL, tensor_cuda_bool)
    TENSOR_CUDA_STORED(TENSOR_FLOAT64, double)
    TENSOR_CUDA_STORED(TENSOR_INT32, int32_t)
    TENSOR_CUDA_STORED(TENSOR_UINT8, uint8_t)
    TENSOR_CUDA_STORED(TENSOR_INT8, int8_t)
    TENSOR_CUDA_STORED(TENSOR_INT16, int16_t)
#undef TENSOR_CUDA_STORED
}

/* The same for an unsigned integer of 1, 2, 4 or 8 bytes, which moves an element without looking at it. */
template <typename Work> static TENSOR_CUDA_INLINE void tensor_cuda_with_bits(int bytes, Work work) {
    if (bytes == 4) return work(uint32_t());
    if (bytes == 2) return work(uint16_t());
    if (bytes == 8) return work(uint64_t());
    return work(uint8_t());
}

static TENSOR_CUDA_INLINE void tensor_cuda_move(char *to, const char *from, int bytes) {
    tensor_cuda_with_bits(bytes, [&](auto bits) { *(decltype(bits) *)to = *(const decltype(bits) *)from; });
}

static TENSOR_CUDA_INLINE uint64_t tensor_cuda_load_bits(const char *from, int bytes) {
    uint64_t result = 0;
    tensor_cuda_with_bits(bytes, [&](auto bits) { result = *(const decltype(bits) *)from; });
    return result;
}

/* ---- Conversions */

/* Toolkit 12.0 has no intrinsic that does this for a bfloat16 on sm_75. */
template <typename To, typename From> static TENSOR_CUDA_INLINE To tensor_cuda_same_bits(From value) {
    To bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* A float that rounds to 16 bits as `value` itself would. */
template <typename From> static TENSOR_CUDA_INLINE float tensor_cuda_faithful_float(From value) {
    if constexpr (std::is_same_v<From, float>)
        return value;
    else if constexpr (std::is_same_v<From, double>)
        return tensor_round_to_odd(value);
    else
        return tensor_round_to_odd(tensor_faithful_double(value));
}

/* One of the two is a lane type. */
template <typename To, typename From> static TENSOR_CUDA_INLINE To tensor_cuda_convert(From value) {
    if constexpr (std::is_same_v<From, tensor_cuda_bool>) {
        return (To)((uint8_t)value != 0);
    } else if constexpr (std::is_same_v<From, tensor_cuda_float16>) {
        return tensor_cuda_convert<To>(__half2float(__ushort_as_half((uint16_t)value)));
    } else if constexpr (std::is_same_v<From, tensor_cuda_bfloat16>) {
        return tensor_cuda_convert<To>(tensor_widen_bfloat16((uint16_t)value));
    } else if constexpr (std::is_same_v<To, tensor_cuda_bool>) {
        return (To)(value != 0);
    } else if constexpr (std::is_same_v<To, tensor_cuda_float16>) {
        return tensor_cuda_same_bits<To>(__float2half_rn(tensor_cuda_faithful_float(value)));
    } else if constexpr (std::is_same_v<To, tensor_cuda_bfloat16>) {
        return tensor_cuda_same_bits<To>(__float2bfloat16_rn(tensor_cuda_faithful_float(value)));
    } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
        constexpr int64_t highest = (int64_t)(UINT64_MAX >> (64 - std::numeric_limits<To>::digits));
        return (To)tensor_saturate(value, std::is_signed_v<To> ? -highest - 1 : 0, highest);
    } else {
        return (To)value;
    }
}

/* ---- Loads and stores */

/* Fills the first `count` values from elements that are `step` bytes apart, and the others with 0. All the
 * loads are under way before any is waited for. */
template <tensor_dtype Dtypes = TENSOR_ALL_DTYPES, typename Lane, int Count>
static TENSOR_CUDA_INLINE void tensor_cuda_load_some(Lane (&values)[Count], const char *from, int64_t step,
                                                     int count, tensor_dtype dtype) {
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < Count; i++)
        values[i] = 0;
    tensor_cuda_with_stored<Dtypes>(dtype, [&](auto zero) {
        using Stored = decltype(zero);
        Stored stored[Count];
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++)
            stored[i] = i < count ? *(const Stored *)(from + i * step) : zero;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++)
            values[i] = tensor_cuda_convert<Lane>(stored[i]);
    });
}

template <tensor_dtype Dtypes = TENSOR_ALL_DTYPES, typename Lane, int Count>
static TENSOR_CUDA_INLINE void tensor_cuda_store_some(char *to, int64_t step, int count, tensor_dtype dtype,
                                                      const Lane (&values)[Count]) {
    tensor_cuda_with_stored<Dtypes>(dtype, [&](auto zero) {
        using Stored = decltype(zero);
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++)
            if (i < count) *(Stored *)(to + i * step) = tensor_cuda_convert<Stored>(values[i]);
    });
}

template <typename Lane>
static TENSOR_CUDA_INLINE Lane tensor_cuda_load(const char *from, tensor_dtype dtype) {
    Lane value[1];
    tensor_cuda_load_some(value, from, 0, 1, dtype);
    return value[0];
}

template <typename Lane>
static TENSOR_CUDA_INLINE void tensor_cuda_store(char *to, tensor_dtype dtype, Lane value) {
    const Lane values[1] = {value};
    tensor_cuda_store_some(to, 0, 1, dtype, values);
}

#endif
