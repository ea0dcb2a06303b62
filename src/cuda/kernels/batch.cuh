/* A batch: one thread's elements of a stretch, which a team shares so that its accesses coalesce. */
#ifndef TENSOR_CUDA_KERNELS_BATCH_CUH
#define TENSOR_CUDA_KERNELS_BATCH_CUH

#include "cuda/kernels/octets.cuh"

/* 64 bytes under way for each thread cover the wait for memory, and leave registers for enough threads. */
template <typename Lane> constexpr int tensor_cuda_batch_size = 64 / sizeof(Lane);

/* The shifts are those of tensor_cuda_teams. Only floats come in runs, and the line is whole runs. */
template <typename Lane, int Size = tensor_cuda_batch_size<Lane>> struct tensor_cuda_batch {
    static constexpr tensor_dtype wide_dtypes = TENSOR_HALVES | TENSOR_FLOAT32;
    int64_t first;
    int count; /* the slots from here on lie past the end */
    int size_shift, run_shift;

    /* `left` counts the elements from the start of the stretch to the end of the line or segment. */
    TENSOR_CUDA_INLINE tensor_cuda_batch(int64_t start, int64_t left, int rank, int team_shift,
                                         int shift_of_run)
        : first(start + (rank << shift_of_run)), size_shift(team_shift), run_shift(shift_of_run) {
        int runs = (int)tensor_lesser(left, Size << size_shift) >> run_shift;
        count = (runs - rank + (1 << size_shift) - 1) >> size_shift << run_shift;
    }
    /* In the line. It rises with the slot. */
    TENSOR_CUDA_INLINE int64_t index(int slot) const {
        return first + ((slot & ((1 << run_shift) - 1)) + (slot >> run_shift << (run_shift + size_shift)));
    }
    TENSOR_CUDA_INLINE tensor_cuda_octet_place place(char *line, tensor_dtype dtype, int slot) const {
        const int bytes = dtype == TENSOR_FLOAT32 ? 4 : 2;
        char *at = line + first * bytes + (slot * bytes << size_shift);
        return {at, at + (slot + TENSOR_CUDA_QUAD < count ? TENSOR_CUDA_QUAD * bytes << size_shift : 0),
                dtype, 1 << run_shift == TENSOR_CUDA_OCTET};
    }

    /* Slots past the end receive anything. */
    template <tensor_dtype Dtypes>
    TENSOR_CUDA_INLINE void load(Lane (&values)[Size], char *line, int64_t step, tensor_dtype dtype) const {
        if constexpr (std::is_same_v<Lane, float>) {
            if (run_shift) {
                tensor_cuda_octet octets[Size / TENSOR_CUDA_OCTET] = {};
                TENSOR_CUDA_UNROLL
                for (int slot = 0; slot < Size; slot += TENSOR_CUDA_OCTET)
                    if (slot < count)
                        octets[slot / TENSOR_CUDA_OCTET] =
                            tensor_cuda_fetch_octet<wide_dtypes>(place(line, dtype, slot));
                TENSOR_CUDA_UNROLL
                for (int slot = 0; slot < Size; slot += TENSOR_CUDA_OCTET)
                    tensor_cuda_decode_octet<wide_dtypes>(values + slot, octets[slot / TENSOR_CUDA_OCTET],
                                                          dtype);
                return;
            }
        }
        tensor_cuda_load_some<Dtypes>(values, line + (count ? first * step : 0), step << size_shift, count,
                                      dtype);
    }

    template <tensor_dtype Dtypes>
    TENSOR_CUDA_INLINE void store(char *line, int64_t step, tensor_dtype dtype,
                                  const Lane (&values)[Size]) const {
        if constexpr (std::is_same_v<Lane, float>) {
            if (run_shift) {
                TENSOR_CUDA_UNROLL
                for (int slot = 0; slot < Size; slot += TENSOR_CUDA_OCTET)
                    if (slot < count)
                        tensor_cuda_store_octet<wide_dtypes>(place(line, dtype, slot), values + slot);
                return;
            }
        }
        if (count)
            tensor_cuda_store_some<Dtypes>(line + first * step, step << size_shift, count, dtype, values);
    }
};

/* The floating dtypes that are computed in this type. */
template <typename Lane>
constexpr tensor_dtype tensor_cuda_floats_of = sizeof(Lane) == 8 ? TENSOR_FLOAT64
                                                                 : TENSOR_HALVES | TENSOR_FLOAT32;

#endif
