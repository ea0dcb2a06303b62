/* The product of bfloat16s on AMX: on the model, or on the CPU's own tiles where it has them. The inputs are
 * small whole numbers, so every sum is exact in any order and a plain loop gives the one right answer. */
#include "../harness.h"
#include "model.h"

#include "base/api/lifetime.h"
#include "base/api/runtime.h"
#include "base/machine.h"
#include "core/number.h"
#include "cpu/convert.h"
#include "cpu/kernels.h"

static bool is_modelled;

/* The linker sends the library's calls of two functions here. */
bool real_machine_has(tensor_feature feature) __asm__("__real_tensor_machine_has");
bool machine_has(tensor_feature feature) __asm__("__wrap_tensor_machine_has");
void *real_scratch(int64_t count, size_t item_bytes) __asm__("__real_tensor_scratch");
void *scratch(int64_t count, size_t item_bytes) __asm__("__wrap_tensor_scratch");

bool machine_has(tensor_feature feature) {
    if (feature == TENSOR_FEATURE_AMX && is_modelled) return tensor_machine_isa() == TENSOR_ISA_AVX512;
    return real_machine_has(feature);
}

/* Full of NaNs, which spoil any sum that reads what was not written. */
void *scratch(int64_t count, size_t item_bytes) {
    return memset(real_scratch(count, item_bytes), 0xff, (size_t)count * item_bytes);
}

/* The library's own takes longer to compile than all the rest. */
void tensor_cpu_convert(void *to, tensor_dtype to_dtype, int64_t to_stride, const void *from,
                        tensor_dtype from_dtype, int64_t from_stride, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        tensor_store_number((char *)to + i * to_stride, to_dtype,
                            tensor_load_number((const char *)from + i * from_stride, from_dtype));
}

enum { ROW_MAJOR, COLUMN_MAJOR, GAPPED, LAYOUTS };

static uint16_t *at(tensor_matrix matrix, int64_t row, int64_t column) {
    return (uint16_t *)matrix.data + row * matrix.row_stride + column * matrix.column_stride;
}

/* Whole numbers from -3 to 3, between NaNs. */
static tensor_matrix small_numbers(int64_t rows, int64_t columns, int layout) {
    static uint32_t state;
    const int64_t strides[LAYOUTS][2] = {{columns + 1, 1}, {1, rows + 1}, {2 * columns, 2}};
    tensor_matrix matrix = {scratch(2 * rows * columns, sizeof(uint16_t)), strides[layout][0],
                            strides[layout][1], TENSOR_BFLOAT16};
    for (int64_t i = 0; i < rows * columns; i++) {
        state = state * 1664525 + 1013904223;
        *at(matrix, i / columns, i % columns) = tensor_narrow_bfloat16((float)((state >> 16) % 7) - 3);
    }
    return matrix;
}

static bool is_right(const tensor_gemm *gemm, int64_t row, int64_t column) {
    float sum = 0;
    for (int64_t step = 0; step < gemm->depth; step++)
        sum += tensor_widen_bfloat16(*at(gemm->at[TENSOR_GEMM_A], row, step)) *
               tensor_widen_bfloat16(*at(gemm->at[TENSOR_GEMM_B], step, column));
    double addend = tensor_widen_bfloat16(*at(gemm->at[TENSOR_GEMM_ADDEND], row, column));
    uint16_t expected = tensor_narrow_bfloat16((float)(gemm->alpha * sum + gemm->beta * addend));
    return tensor_widen_bfloat16(*at(gemm->at[TENSOR_GEMM_OUT], row, column)) ==
           tensor_widen_bfloat16(expected);
}

/* What went wrong, or "". Each call takes other layouts and factors. */
static const char *trouble_with(int64_t rows, int64_t depth, int64_t columns) {
    static int turn;
    turn++;
    tensor_scope scope = tensor_scope_begin();
    tensor_gemm_task task = {.first = {rows,
                                       columns,
                                       depth,
                                       turn % 2 ? 1 : -2,
                                       turn % 4 < 2 ? 0 : 3,
                                       {small_numbers(rows, columns, turn / 9 % LAYOUTS),
                                        small_numbers(rows, depth, turn % LAYOUTS),
                                        small_numbers(depth, columns, turn / 3 % LAYOUTS),
                                        small_numbers(rows, columns, ROW_MAJOR)}}};
    long products = amx_model_products();
    const char *trouble = tensor_cpu_gemm(&task) ? amx_model_take_fault() : "the kernel failed";
    if (!trouble && amx_model_holders() != 0) trouble = "a thread kept its tiles";
    if (!trouble && is_modelled && amx_model_products() == products) trouble = "no tile was used";
    for (int64_t i = 0; !trouble && i < rows * columns; i++)
        if (!is_right(&task.first, i / columns, i % columns)) trouble = "an element is wrong";
    if (trouble) fprintf(stderr, "%dx%dx%d, turn %d\n", (int)rows, (int)depth, (int)columns, turn);
    tensor_scope_end(scope);
    return trouble ? trouble : "";
}

#define REQUIRE_TILES() \
    if (!machine_has(TENSOR_FEATURE_AMX)) SKIPm("needs AVX-512, and tiles that are absent or permitted")

TEST every_edge_of_a_box(void) {
    static const int64_t sizes[] = {32, 33, 48, 49, 79}, depths[] = {32, 33, 63, 98};
    REQUIRE_TILES();
    for (int i = 0; i < 5 * 5 * 4; i++)
        ASSERT_STR_EQ("", trouble_with(sizes[i % 5], depths[i / 25], sizes[i / 5 % 5]));
    ASSERT_STR_EQ("", trouble_with(13, 200, 15));
    ASSERT_STR_EQ("", trouble_with(70, 17, 70));
    PASS();
}

TEST several_blocks_along_each_axis_on_several_threads(void) {
    REQUIRE_TILES();
    for (int threads = 1; threads <= 3; threads += 2) {
        ASSERT(tensor_set_num_threads(threads));
        ASSERT_STR_EQ("", trouble_with(70, 1091, 67));
        ASSERT_STR_EQ("", trouble_with(40, 35, 1100));
        ASSERT_STR_EQ("", trouble_with(2100, 20, 30));
        ASSERT_STR_EQ("", trouble_with(17, 4200, 19));
    }
    PASS();
}

static const char *fault_of_shapes(int palette, int rows, int row_bytes) {
    uint8_t shapes[64] = {
        (uint8_t)palette, [16] = 64, [18] = 64, [20] = (uint8_t)row_bytes, [48] = 16, 16, (uint8_t)rows};
    __asm__ volatile("ldtilecfg %0" : : "m"(shapes) : "memory");
    if (amx_model_holders() > 0 || palette == 0)
        __asm__ volatile("tdpbf16ps %%tmm2, %%tmm1, %%tmm0" : : : "memory");
    __asm__ volatile("tilerelease" : : : "memory");
    const char *fault = amx_model_take_fault();
    return fault ? fault : "";
}

TEST the_model_faults_where_a_cpu_would(void) {
    if (!is_modelled) SKIPm("this CPU has tiles of its own");
    ASSERT_STR_EQ("", fault_of_shapes(1, 16, 64));
    ASSERT_STR_EQ("this thread has not configured its tiles", fault_of_shapes(0, 16, 64));
    ASSERT_STR_EQ("no such palette", fault_of_shapes(2, 16, 64));
    ASSERT_STR_EQ("a shape is outside the palette", fault_of_shapes(1, 17, 64));
    ASSERT_STR_EQ("no such tile", fault_of_shapes(1, 0, 0));
    ASSERT_STR_EQ("the shapes of a product do not fit", fault_of_shapes(1, 8, 64));
    PASS();
}

SUITE(amx) {
    is_modelled = amx_model_install();
    RUN_TEST(every_edge_of_a_box);
    RUN_TEST(several_blocks_along_each_axis_on_several_threads);
    RUN_TEST(the_model_faults_where_a_cpu_would);
    tensor_shutdown();
}

GREATEST_MAIN_DEFS();

int main(int argc, char **argv) {
    GREATEST_MAIN_BEGIN();
    RUN_SUITE(amx);
    GREATEST_MAIN_END();
}
