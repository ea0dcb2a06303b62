/* The inner loops of the matrix product for one compute type and instruction set, with their tile sizes. */
#ifndef TENSOR_CPU_PRODUCT_LOOPS_H
#define TENSOR_CPU_PRODUCT_LOOPS_H

#include "core/kernels/product.h"

/* A tile has up to 6 rows and dot products go 4 rows at a time. Work is cut at multiples of both, so that
 * an element is summed in the same order wherever the cuts fall. */
#define TENSOR_TILE_ROWS 6
#define TENSOR_DOT_ROWS 4
#define TENSOR_GEMM_ROW_UNIT 12
/* In a template: the width of a tile. It has 24 sums where there are 32 registers and 12 where there are 16,
 * which leaves room for the operands. */
#ifdef __aarch64__
#define TENSOR_TILE_VECTORS (TENSOR_VECTOR_BITS == 128 ? 4 : 2)
#else
#define TENSOR_TILE_VECTORS (TENSOR_VECTOR_BITS == 512 ? 4 : 2)
#endif
#define TENSOR_PANEL_COLUMNS ((int64_t)TENSOR_TILE_VECTORS * TENSOR_LANES)
/* A matrix with more elements than this is unlikely to be in a near cache, and is worth prefetching. */
#define TENSOR_GEMM_CACHED 16384
/* The most that the sums of a streamed row may take, which leaves half of the L1 cache to the stream. */
#define TENSOR_STREAM_BYTES 16384
/* With at most this many rows, packing `b` would cost more than it saves. */
#define TENSOR_GEMM_FEW_ROWS 24
/* bfloat16 is packed in squares of this many pairs by this many columns, which is one tile of AMX. */
#define TENSOR_PAIR_SQUARE 16
#define TENSOR_SQUARE_DEPTH 32

/* A part of the output. */
typedef struct {
    int64_t top, left, rows, columns;
} tensor_gemm_box;

/* to = a @ b + from, with sums that stay in registers and run through the depth in order. It is as wide as a
 * panel, or else three vectors at most. The rows of `b`, `from` and `to` are contiguous. */
typedef struct {
    const char *a[TENSOR_TILE_ROWS]; /* the first row repeats where there are fewer */
    const char *b, *from;            /* `from` may be NULL */
    char *to;
    int64_t a_step, b_step;         /* through the depth */
    int64_t from_stride, to_stride; /* between rows */
    int64_t rows, columns, depth;
    int64_t ahead; /* from `a` to other rows that it may prefetch meanwhile, or 0 */
} tensor_product_tile;
typedef void tensor_tile_fn(const tensor_product_tile *tile);

/* The first tile of a product that adds nothing, but for its rows and columns. */
TENSOR_INLINE void tensor_tile_start(tensor_product_tile *tile, const tensor_gemm *gemm) {
    tile->b = gemm->at[TENSOR_GEMM_B].data;
    tile->from = NULL;
    tile->ahead = 0;
    tile->to = gemm->at[TENSOR_GEMM_OUT].data;
    tile->a_step = gemm->at[TENSOR_GEMM_A].column_stride;
    tile->b_step = gemm->at[TENSOR_GEMM_B].row_stride;
    tile->from_stride = 0;
    tile->to_stride = gemm->at[TENSOR_GEMM_OUT].row_stride;
    tile->depth = gemm->depth;
}

/* The stride is in bytes. */
TENSOR_INLINE void tensor_tile_take_rows(tensor_product_tile *tile, const char *start, int64_t stride,
                                         int64_t rows) {
    tile->rows = rows;
    tile->a[0] = start;
    tile->a[1] = rows > 1 ? start + stride : start;
    tile->a[2] = rows > 2 ? start + 2 * stride : start;
    tile->a[3] = rows > 3 ? start + 3 * stride : start;
    tile->a[4] = rows > 4 ? start + 4 * stride : start;
    tile->a[5] = rows > 5 ? start + 5 * stride : start;
}

/* The loops take matrices of the compute type, and run on one thread. */
typedef struct {
    tensor_dtype dtype;
    int bytes, lanes;
    int panel_columns; /* the width of a full tile */
    /* Whether float16 and bfloat16 will also do for the `b` of a stream or a rake, and for the `a` of dots
     * if the depth is whole vectors. */
    bool widens;

    tensor_tile_fn *tile;
    /* Writes alpha * sums + beta * addend to a box of the output, whose rows are contiguous. The addend's
     * column stride is 1 or 0. Whole vectors of the sums are read. */
    void (*deliver)(const tensor_gemm *gemm, tensor_gemm_box box, const void *sums, int64_t sums_stride);
    /* A whole product, as dot products. The rows of `a` and the columns of `b` are contiguous. May be NULL.
     */
    void (*dots)(const tensor_gemm *gemm);
    /* A product of one row of at most TENSOR_STREAM_BYTES, laid out as for tiles. May be NULL. */
    void (*stream)(const tensor_gemm *gemm);
    /* A product of at most TENSOR_GEMM_FEW_ROWS rows, laid out as for tiles, with `room` for their sums in
     * whole panels, and a vector more. If it is narrower than a panel, `b` has columns to its left that make
     * up for that. May be NULL. */
    void (*rake)(const tensor_gemm *gemm, void *room);
    /* Copies [rows, columns], fastest into contiguous rows. If the loops widen, one side may have 16 bits
     * where the rows of both are contiguous and fill a vector. May be NULL. */
    void (*copy)(tensor_matrix to, tensor_matrix from, int64_t rows, int64_t columns);
} tensor_gemm_loops;

/* Those that compute for tensors of `dtype` on this machine. */
TENSOR_PRIVATE const tensor_gemm_loops *tensor_gemm_loops_for(tensor_dtype dtype);

/* A whole product, as tiles that `run` computes. The rows of `out` and `b` are contiguous; the addend's
 * column stride is 1 or 0. Each panel of `b` starts `panel_stride` elements after the last, which is
 * `panel_columns` unless it was packed. */
TENSOR_PRIVATE void tensor_gemm_tiles(const tensor_gemm_loops *loops, tensor_tile_fn *run,
                                      const tensor_gemm *gemm, int64_t panel_stride);

/* Tiles that multiply bfloat16 as it is, into float32. They take both factors packed, as matrices of 32-bit
 * elements that each hold two steps of the depth. Denormal inputs and sums count as zero. */
typedef struct {
    int panel_columns;
    bool needs_padding; /* or else an `a` whose rows are whole pairs will do as it is */
    /* As tensor_gemm_tiles, with the depth counted in pairs. The rows of `a` are contiguous. */
    void (*tiles)(const tensor_gemm *gemm, int64_t panel_stride);
    /* Packs [depth, columns] into [pairs, columns], and pads both sides with zeros to whole squares. One of
     * the strides of `to` is 1. */
    void (*pack)(tensor_matrix to, tensor_matrix from, int64_t depth, int64_t columns);
} tensor_pair_loops;

/* The fastest for a product of bfloat16s of this size, or NULL if it is better done in float32. */
TENSOR_PRIVATE const tensor_pair_loops *tensor_pair_loops_for(const tensor_gemm *gemm);

/* Copies [rows, columns] between any layouts. One side has the compute type. */
TENSOR_PRIVATE void tensor_gemm_move(const tensor_gemm_loops *loops, tensor_matrix to, tensor_matrix from,
                                     int64_t rows, int64_t columns);

/* The part of a matrix that starts at this element. */
TENSOR_HELPER tensor_matrix tensor_matrix_from(tensor_matrix matrix, int64_t row, int64_t column) {
    matrix.data +=
        (row * matrix.row_stride + column * matrix.column_stride) * tensor_dtype_bytes(matrix.dtype);
    return matrix;
}

#endif
