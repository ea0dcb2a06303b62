/* Copies and casts a tile of up to TENSOR_COPY_TILE_AREA elements between any two layouts, on this thread. */
#ifndef TENSOR_CPU_COPY_H
#define TENSOR_CPU_COPY_H

#include "core/dtype.h"

/* A side of a square tile is a whole cache line even of bytes. */
#define TENSOR_COPY_TILE_SIDE INT64_C(64)
#define TENSOR_COPY_TILE_AREA (TENSOR_COPY_TILE_SIDE * TENSOR_COPY_TILE_SIDE)

typedef struct {
    char *data;
    tensor_dtype dtype;
    int64_t row_stride, column_stride;
} tensor_copy_side;

/* Columns lie along the plan's innermost axis. */
typedef struct {
    tensor_copy_side to, from;
    int64_t rows, columns;
    bool fetches_next; /* the tile of the following columns, which is unlikely to be in a near cache */
} tensor_copy_tile;

TENSOR_PRIVATE void tensor_copy_one_tile(const tensor_copy_tile *tile);

#endif
