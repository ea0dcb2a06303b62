/* bfloat16 on AMX. Each of its eight tiles is configured as a square: 16 rows of 16 sums, or of 16 pairs.
 * Tiles 0 to 3 hold a box of two by two squares of the output, 4 and 5 are from `a`, and 6 and 7 from `b`. */

#define TENSOR_AMX_BOX ((int64_t)2 * TENSOR_PAIR_SQUARE)

/* What LDTILECFG reads. */
typedef struct {
    uint8_t palette, start_row, reserved[14];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} tensor_amx_shapes;

/* The instructions, in both dialects of the assembler: gcc's intrinsics do not tell the optimiser which
 * memory they read. A tile is a literal number, and a stride counts 32-bit elements. */
#define TENSOR_AMX_CONFIGURE(shapes) __asm__ volatile("ldtilecfg {(%0)|[%0]}" : : "r"(shapes) : "memory")
#define TENSOR_AMX_RELEASE() __asm__ volatile("tilerelease" : : : "memory")
#define TENSOR_AMX_ZERO(tile) __asm__ volatile("tilezero {%%|}tmm" #tile : :)
#define TENSOR_AMX_LOAD(tile, from, stride)                                          \
    __asm__ volatile("tileloadd {(%0,%1,4), %%tmm" #tile "|tmm" #tile ", [%0+%1*4]}" \
                     :                                                               \
                     : "r"(from), "r"((int64_t)(stride))                             \
                     : "memory")
#define TENSOR_AMX_STORE(tile, to, stride)                                            \
    __asm__ volatile("tilestored {%%tmm" #tile ", (%0,%1,4)|[%0+%1*4], tmm" #tile "}" \
                     :                                                                \
                     : "r"(to), "r"((int64_t)(stride))                                \
                     : "memory")
#define TENSOR_AMX_MULTIPLY(sums, a, b)                                                                    \
    __asm__ volatile("tdpbf16ps {%%tmm" #b ", %%tmm" #a ", %%tmm" #sums "|tmm" #sums ", tmm" #a ", tmm" #b \
                     "}"                                                                                   \
                     :                                                                                     \
                     :)

/* Reads only the squares that the box touches, which packing has filled to their edges. */
static void tensor_amx_sum_box(float *sums, const tensor_gemm *gemm, tensor_gemm_box box, const float *b) {
    const int64_t a_stride = gemm->at[TENSOR_GEMM_A].row_stride, depth = gemm->depth;
    const float *a = (const float *)gemm->at[TENSOR_GEMM_A].data + box.top * a_stride;
    const bool is_tall = box.rows > TENSOR_PAIR_SQUARE, is_wide = box.columns > TENSOR_PAIR_SQUARE;
    TENSOR_AMX_ZERO(0);
    TENSOR_AMX_ZERO(1);
    TENSOR_AMX_ZERO(2);
    TENSOR_AMX_ZERO(3);
    for (int64_t at = 0; at < depth; at += TENSOR_PAIR_SQUARE) {
        TENSOR_AMX_LOAD(4, a + at, a_stride);
        TENSOR_AMX_LOAD(6, b + at * TENSOR_AMX_BOX, TENSOR_AMX_BOX);
        TENSOR_AMX_MULTIPLY(0, 4, 6);
        if (is_wide) {
            TENSOR_AMX_LOAD(7, b + at * TENSOR_AMX_BOX + TENSOR_PAIR_SQUARE, TENSOR_AMX_BOX);
            TENSOR_AMX_MULTIPLY(1, 4, 7);
        }
        if (!is_tall) continue;
        TENSOR_AMX_LOAD(5, a + TENSOR_PAIR_SQUARE * a_stride + at, a_stride);
        TENSOR_AMX_MULTIPLY(2, 5, 6);
        if (is_wide) TENSOR_AMX_MULTIPLY(3, 5, 7);
    }
    float *lower = sums + TENSOR_PAIR_SQUARE * TENSOR_AMX_BOX;
    TENSOR_AMX_STORE(0, sums, TENSOR_AMX_BOX);
    TENSOR_AMX_STORE(1, sums + TENSOR_PAIR_SQUARE, TENSOR_AMX_BOX);
    TENSOR_AMX_STORE(2, lower, TENSOR_AMX_BOX);
    TENSOR_AMX_STORE(3, lower + TENSOR_PAIR_SQUARE, TENSOR_AMX_BOX);
}

/* The configuration belongs to the thread, and other code on it may have another. Releasing the tiles spares
 * the system from saving them, and lets the core sleep deeply. */
static void tensor_amx_tiles(const tensor_gemm *gemm, int64_t panel_stride) {
    static const tensor_amx_shapes squares = {
        1, 0, {0}, {64, 64, 64, 64, 64, 64, 64, 64}, {16, 16, 16, 16, 16, 16, 16, 16}};
    /* Zeroed for the sake of memory checkers, which cannot see what a tile stores. */
    TENSOR_ALIGNED(TENSOR_CACHE_LINE) float sums[TENSOR_AMX_BOX * TENSOR_AMX_BOX] = {0};
    TENSOR_AMX_CONFIGURE(&squares);
    for (int64_t top = 0; top < gemm->rows; top += TENSOR_AMX_BOX) {
        for (int64_t left = 0; left < gemm->columns; left += TENSOR_AMX_BOX) {
            tensor_gemm_box box = {top, left, tensor_lesser(gemm->rows - top, TENSOR_AMX_BOX),
                                   tensor_lesser(gemm->columns - left, TENSOR_AMX_BOX)};
            const float *panel =
                (const float *)gemm->at[TENSOR_GEMM_B].data + left / TENSOR_AMX_BOX * panel_stride;
            tensor_amx_sum_box(sums, gemm, box, panel);
            tensor_gemm_deliver_f32_avx512(gemm, box, sums, TENSOR_AMX_BOX);
        }
    }
    TENSOR_AMX_RELEASE();
}

static const tensor_pair_loops tensor_amx_loops = {(int)TENSOR_AMX_BOX, true, tensor_amx_tiles,
                                                   tensor_pack_pairs};
