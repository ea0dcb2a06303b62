/* Wraps a loop around each formula of the elementwise op list, and picks the one that suits a dtype. */
#include "cpu/map_loops.h"

#include "core/constants.h"
#include "cpu/formulas/kinds.h"
#include "cpu/vector/maths.h"

/* ---- What all loops share */

/* `work` handles `width` elements. Pointers and steps are copied, since a store might change the arrays for
 * all that the compiler knows. */
#define TENSOR_CURSOR(k) *at##k = data[k]
#define TENSOR_STEP(k) step##k = steps[k]
#define TENSOR_AT(k) (at##k + done * step##k)
#define TENSOR_LOOP(loop, inputs, width, work)                                 \
    static void loop(char *const *data, const int64_t *steps, int64_t count) { \
        char *result = data[0];                                                \
        const char TENSOR_EACH_INPUT_##inputs(TENSOR_CURSOR, TENSOR_CURSOR);   \
        const int64_t TENSOR_EACH_INPUT_##inputs(TENSOR_STEP, TENSOR_STEP);    \
        for (int64_t done = 0; done < count; done += (width)) {                \
            work;                                                              \
        }                                                                      \
    }

/* ---- Loops over vectors */

#define TENSOR_FORMULA_NAME(name) TENSOR_NAME(tensor_formula_##name)
#define TENSOR_FORMULA(name) TENSOR_INLINE tensor_vector TENSOR_FORMULA_NAME(name)
#define TENSOR_TEST_FORMULA(name) TENSOR_INLINE tensor_vector_mask TENSOR_FORMULA_NAME(name)

#define TENSOR_READ_VECTOR(k) tensor_v_load((const tensor_lane *)TENSOR_AT(k))
#define TENSOR_READ_MASK(k) tensor_v_load_bools((const uint8_t *)TENSOR_AT(k))
#define TENSOR_LANE_LOOP(name, inputs, store, type, first)             \
    TENSOR_LOOP(TENSOR_NAME(tensor_loop_##name), inputs, TENSOR_LANES, \
                store((type *)result + done,                           \
                      TENSOR_FORMULA_NAME(name)(TENSOR_EACH_INPUT_##inputs(first, TENSOR_READ_VECTOR))))

#define TENSOR_VECTOR_LOOP_VECTOR(name, inputs) \
    TENSOR_LANE_LOOP(name, inputs, tensor_v_store, tensor_lane, TENSOR_READ_VECTOR)
#define TENSOR_VECTOR_LOOP_MATHS TENSOR_VECTOR_LOOP_VECTOR
#define TENSOR_VECTOR_LOOP_TEST(name, inputs) \
    TENSOR_LANE_LOOP(name, inputs, tensor_v_store_bools, uint8_t, TENSOR_READ_VECTOR)
#define TENSOR_VECTOR_LOOP_CHOICE(name, inputs) \
    TENSOR_LANE_LOOP(name, inputs, tensor_v_store, tensor_lane, TENSOR_READ_MASK)
#define TENSOR_VECTOR_LOOP_SCALAR(name, inputs)
#define TENSOR_VECTOR_LOOP_NONE(name, inputs)
#define TENSOR_DEFINE_VECTOR_LOOP(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_VECTOR_LOOP_##floats(name, inputs)

#define TENSOR_FLOAT_ENTRY_VECTOR(name) TENSOR_NAME(tensor_loop_##name)
#define TENSOR_FLOAT_ENTRY_MATHS TENSOR_FLOAT_ENTRY_VECTOR
#define TENSOR_FLOAT_ENTRY_TEST TENSOR_FLOAT_ENTRY_VECTOR
#define TENSOR_FLOAT_ENTRY_CHOICE TENSOR_FLOAT_ENTRY_VECTOR
#define TENSOR_FLOAT_ENTRY_SCALAR(name) tensor_scalar_loop_##name
#define TENSOR_FLOAT_ENTRY_NONE(name) NULL
#define TENSOR_LIST_VECTOR_LOOP(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_FLOAT_ENTRY_##floats(name),

/* ---- Loops over doubles */

#define TENSOR_SCALAR_FORMULA(name) TENSOR_INLINE double tensor_double_##name
#define TENSOR_READ_DOUBLE(k) *(const double *)TENSOR_AT(k)

#define TENSOR_SCALAR_LOOP_SCALAR(name, inputs)                  \
    TENSOR_LOOP(tensor_scalar_loop_##name, inputs, 1,            \
                ((double *)result)[done] = tensor_double_##name( \
                    TENSOR_EACH_INPUT_##inputs(TENSOR_READ_DOUBLE, TENSOR_READ_DOUBLE)))
#define TENSOR_SCALAR_LOOP_VECTOR(name, inputs)
#define TENSOR_SCALAR_LOOP_MATHS(name, inputs)
#define TENSOR_SCALAR_LOOP_TEST(name, inputs)
#define TENSOR_SCALAR_LOOP_CHOICE(name, inputs)
#define TENSOR_SCALAR_LOOP_NONE(name, inputs)

/* ---- Loops over integers. A group has a fixed count, which lets the compiler vectorise it. */

#define TENSOR_INTEGER_FORMULA(name) TENSOR_INLINE int64_t tensor_integer_##name
#define TENSOR_READ_INTEGER(k) ((const int64_t *)TENSOR_AT(k))[lane]
#define TENSOR_READ_INT32(k) ((const uint32_t *)TENSOR_AT(k))[lane]
#define TENSOR_READ_BYTE(k) ((const uint8_t *)TENSOR_AT(k))[lane]
#define TENSOR_READ_BOOL(k) (TENSOR_READ_BYTE(k) != 0) /* foreign memory may hold any byte for true */
#define TENSOR_GROUP_LOOP(loop, name, inputs, type, read)                      \
    TENSOR_LOOP(loop, inputs, TENSOR_MAP_GROUP,                                \
                TENSOR_INDEPENDENT for (int lane = 0; lane < TENSOR_MAP_GROUP; \
                                        lane++)((type *)result)[done + lane] = \
                    (type)tensor_integer_##name(TENSOR_EACH_INPUT_##inputs(read, read)))

#define TENSOR_INTEGER_LOOP_INTEGER(name, inputs) \
    TENSOR_GROUP_LOOP(tensor_integer_loop_##name, name, inputs, int64_t, TENSOR_READ_INTEGER)
#define TENSOR_INTEGER_LOOP_TEST(name, inputs) \
    TENSOR_GROUP_LOOP(tensor_integer_loop_##name, name, inputs, uint8_t, TENSOR_READ_INTEGER)
#define TENSOR_INTEGER_LOOP_WRAPPING(name, inputs)                                         \
    TENSOR_INTEGER_LOOP_INTEGER(name, inputs)                                              \
    TENSOR_GROUP_LOOP(tensor_int32_loop_##name, name, inputs, uint32_t, TENSOR_READ_INT32) \
    TENSOR_GROUP_LOOP(tensor_byte_loop_##name, name, inputs, uint8_t, TENSOR_READ_BYTE)    \
    TENSOR_GROUP_LOOP(tensor_bool_loop_##name, name, inputs, uint8_t, TENSOR_READ_BOOL)
#define TENSOR_INTEGER_LOOP_SAME(name, inputs)
#define TENSOR_INTEGER_LOOP_NONE(name, inputs)

#define TENSOR_INTEGER_ENTRY_INTEGER(name) tensor_integer_loop_##name, NULL, NULL, NULL
#define TENSOR_INTEGER_ENTRY_TEST TENSOR_INTEGER_ENTRY_INTEGER
#define TENSOR_INTEGER_ENTRY_WRAPPING(name) \
    tensor_integer_loop_##name, tensor_int32_loop_##name, tensor_byte_loop_##name, tensor_bool_loop_##name
#define TENSOR_INTEGER_ENTRY_SAME(name) tensor_integer_loop_identity, NULL, NULL, NULL
#define TENSOR_INTEGER_ENTRY_NONE(name) NULL, NULL, NULL, NULL

/* ---- The loops, and their tables */

#define TENSOR_DEFINE_PORTABLE_LOOPS(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_SCALAR_LOOP_##floats(name, inputs) TENSOR_INTEGER_LOOP_##integers(name, inputs)

TENSOR_KERNELS_BEGIN
#include "cpu/formulas/integer.inc"
#include "cpu/formulas/scalar.inc"
TENSOR_MAPS(TENSOR_DEFINE_PORTABLE_LOOPS)
TENSOR_KERNELS_END

#define TENSOR_TEMPLATE "cpu/map_loops.inc"
#include "cpu/vector/each_float.inc"

typedef struct {
    tensor_float_formula floats;
    tensor_map_loop_fn *integers, *int32s, *bytes, *bools; /* any may be NULL */
} tensor_map_formulas;

#define TENSOR_LIST_FORMULAS(id, name, inputs, rule, dtypes, floats, integers) \
    {TENSOR_FLOAT_FORMULA_##floats, TENSOR_INTEGER_ENTRY_##integers(name)},

tensor_map_loop tensor_map_loop_for(tensor_map op, tensor_dtype dtype) {
    static const tensor_map_formulas formulas[] = {TENSOR_MAPS(TENSOR_LIST_FORMULAS)};
    static tensor_map_loop_fn *const *const float_loops[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(tensor_vector_loops);
    const tensor_dtype bytes = TENSOR_BOOL | TENSOR_UINT8 | TENSOR_INT8;
    const tensor_map_formulas *formula = &formulas[op];
    tensor_float_formula kind = formula->floats;
    bool tests = kind == TENSOR_FLOAT_FORMULA_TEST;

    tensor_dtype compute = tensor_formula_dtype(kind, formula->integers != NULL, dtype);
    bool as_floats = compute != TENSOR_INT64;
    tensor_map_loop loop;
    if (as_floats) {
        loop.others = compute;
        loop.run = TENSOR_PICK(float_loops, loop.others)[op];
    } else if (formula->bytes && dtype & bytes && !(dtype == TENSOR_BOOL && op == TENSOR_MAP_ADD)) {
        /* A sum of bools is left out because it can be 2. */
        loop.others = dtype;
        loop.run = dtype == TENSOR_BOOL ? formula->bools : formula->bytes;
    } else {
        bool is_narrow = formula->int32s && dtype != TENSOR_INT64;
        loop.others = is_narrow ? TENSOR_INT32 : TENSOR_INT64;
        loop.run = is_narrow ? formula->int32s : formula->integers;
    }
    loop.first = as_floats && kind == TENSOR_FLOAT_FORMULA_CHOICE ? (tensor_dtype)TENSOR_BOOL : loop.others;
    loop.result = tests ? (tensor_dtype)TENSOR_BOOL : loop.others;
    loop.is_costly = kind == TENSOR_FLOAT_FORMULA_MATHS || kind == TENSOR_FLOAT_FORMULA_SCALAR;
    return loop;
}
