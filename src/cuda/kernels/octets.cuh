/* Wide loads and stores for the dtypes of training. A thread moves an octet: two quads, each of four elements
 * in a row. A quad of float32 is 128 bits, and a warp's quads should follow each other, so the two of one
 * thread lie apart. Where every operand is narrower they are joined instead, and 16-bit floats move in one
 * piece. */
#ifndef TENSOR_CUDA_KERNELS_OCTETS_CUH
#define TENSOR_CUDA_KERNELS_OCTETS_CUH

#include "cuda/kernels/elements.cuh"

#define TENSOR_CUDA_QUAD 4
#define TENSOR_CUDA_OCTET 8
#define TENSOR_CUDA_OCTET_DTYPES (TENSOR_BOOL | TENSOR_HALVES | TENSOR_FLOAT32)

/* Where an octet lies. Each quad is aligned to its size, and joined ones to the size of both. */
struct tensor_cuda_octet_place {
    char *first, *second; /* the same if there is only one quad */
    tensor_dtype dtype;
    bool is_joined;
};

/* The elements as they are stored, from the start. Fetching is apart from decoding so that a thread can ask
 * for all its operands before it waits for one. */
struct tensor_cuda_octet {
    uint4 low, high;
};

template <tensor_dtype Dtypes = TENSOR_CUDA_OCTET_DTYPES>
static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_fetch_octet(tensor_cuda_octet_place place) {
    tensor_cuda_octet octet = {};
    if (place.dtype == TENSOR_FLOAT32) {
        octet.low = *(const uint4 *)place.first;
        octet.high = *(const uint4 *)place.second;
    } else if (place.dtype & Dtypes & TENSOR_BOOL) {
        octet.low.x = *(const uint32_t *)place.first;
        octet.low.y = *(const uint32_t *)place.second;
    } else if (place.is_joined) {
        octet.low = *(const uint4 *)place.first;
    } else {
        uint2 first = *(const uint2 *)place.first, second = *(const uint2 *)place.second;
        octet.low = {first.x, first.y, second.x, second.y};
    }
    return octet;
}

/* An octet of float32 whose quads each repeat these bits. */
static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_repeated_octet(uint32_t first, uint32_t second) {
    return {{first, first, first, first}, {second, second, second, second}};
}

/* Each quad repeats the one element at its place, which need not be aligned. */
static TENSOR_CUDA_INLINE tensor_cuda_octet tensor_cuda_fetch_repeated(tensor_cuda_octet_place place) {
    if (place.dtype == TENSOR_FLOAT32)
        return tensor_cuda_repeated_octet(*(const uint32_t *)place.first, *(const uint32_t *)place.second);
    if (place.dtype == TENSOR_BOOL)
        return {
            {*(const uint8_t *)place.first * 0x01010101u, *(const uint8_t *)place.second * 0x01010101u, 0, 0},
            {}};
    uint32_t first = *(const uint16_t *)place.first * 0x00010001u,
             second = *(const uint16_t *)place.second * 0x00010001u;
    return {{first, first, second, second}, {}};
}

template <tensor_dtype Dtypes = TENSOR_CUDA_OCTET_DTYPES>
static TENSOR_CUDA_INLINE void tensor_cuda_decode_octet(float *values, tensor_cuda_octet octet,
                                                        tensor_dtype dtype) {
    const uint32_t words[TENSOR_CUDA_OCTET] = {octet.low.x,  octet.low.y,  octet.low.z,  octet.low.w,
                                               octet.high.x, octet.high.y, octet.high.z, octet.high.w};
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
        values[i] = tensor_bits_float(words[i]);
    tensor_cuda_with_stored<Dtypes &(TENSOR_BOOL | TENSOR_HALVES)>(dtype, [&](auto zero) {
        using Stored = decltype(zero);
        constexpr int bits = 8 * sizeof(Stored), in_word = 32 / bits;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++) {
            auto element = (std::underlying_type_t<Stored>)(words[i / in_word] >> (i % in_word * bits));
            values[i] = tensor_cuda_convert<float>((Stored)element);
        }
    });
}

template <tensor_dtype Dtypes = TENSOR_CUDA_OCTET_DTYPES>
static TENSOR_CUDA_INLINE void tensor_cuda_store_octet(tensor_cuda_octet_place place, const float *values) {
    uint32_t words[TENSOR_CUDA_OCTET] = {};
    if (place.dtype == TENSOR_FLOAT32) {
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            words[i] = tensor_float_bits(values[i]);
        if (place.second != place.first) *(uint4 *)place.second = {words[4], words[5], words[6], words[7]};
        *(uint4 *)place.first = {words[0], words[1], words[2], words[3]};
        return;
    }
    tensor_cuda_with_stored<Dtypes &(TENSOR_BOOL | TENSOR_HALVES)>(place.dtype, [&](auto zero) {
        using Stored = decltype(zero);
        constexpr int bits = 8 * sizeof(Stored), in_word = 32 / bits;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            words[i / in_word] |= (uint32_t)tensor_cuda_convert<Stored>(values[i]) << (i % in_word * bits);
    });
    if (place.dtype & Dtypes & TENSOR_BOOL) {
        if (place.second != place.first) *(uint32_t *)place.second = words[1];
        *(uint32_t *)place.first = words[0];
    } else if (place.is_joined) {
        *(uint4 *)place.first = {words[0], words[1], words[2], words[3]};
    } else {
        if (place.second != place.first) *(uint2 *)place.second = {words[2], words[3]};
        *(uint2 *)place.first = {words[0], words[1]};
    }
}

#endif
