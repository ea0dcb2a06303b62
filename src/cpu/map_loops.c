/* Wraps a loop around each formula of the elementwise op list, and picks the one that suits a dtype. Loops of
 * a kind are the cases of one function, which compiles in two thirds of the time of a function for each. */
#include "cpu/map_loops.h"

#include "cpu/formulas/kinds.h"
#include "cpu/vector/maths.h"

/* ---- What all loops share */

#define TENSOR_LOOPS(function, cases)                                                             \
    static void function(char *const *data, const int64_t *steps, int64_t count, tensor_map op) { \
        char *result = data[0];                                                                   \
        int64_t done = 0;                                                                         \
        switch (op) { cases default : return; }                                                   \
    }

/* `work` handles `width` elements. Pointers and steps are copied, since a store might change the arrays for
 * all that the compiler knows. */
#define TENSOR_CURSOR(k) *at##k = data[k]
#define TENSOR_STEP(k) step##k = steps[k]
#define TENSOR_AT(k) (at##k + done * step##k)
#define TENSOR_CASE(id, inputs, width, work)                                 \
    case id: {                                                               \
        const char TENSOR_EACH_INPUT_##inputs(TENSOR_CURSOR, TENSOR_CURSOR); \
        const int64_t TENSOR_EACH_INPUT_##inputs(TENSOR_STEP, TENSOR_STEP);  \
        do {                                                                 \
            work;                                                            \
            done += (width);                                                 \
        } while (done < count);                                              \
        return;                                                              \
    }
#define TENSOR_NO_CASE(id, name, inputs)

/* The ops that are common and cheap enough to have further loops. */
#define TENSOR_BASIC_MAPS(X) \
    X(TENSOR_MAP_ADD, add) X(TENSOR_MAP_SUB, sub) X(TENSOR_MAP_MUL, mul) X(TENSOR_MAP_DIV, div)
#define TENSOR_OR_IS_OP(id, name) || op == (id)

static bool tensor_is_basic_map(tensor_map op) {
    return false TENSOR_BASIC_MAPS(TENSOR_OR_IS_OP);
}

/* ---- Loops over vectors */

#define TENSOR_FORMULA_NAME(name) TENSOR_NAME(tensor_formula_##name)
#define TENSOR_FORMULA(name) TENSOR_INLINE tensor_vector TENSOR_FORMULA_NAME(name)
#define TENSOR_TEST_FORMULA(name) TENSOR_INLINE tensor_vector_mask TENSOR_FORMULA_NAME(name)

#define TENSOR_READ_VECTOR(k) tensor_v_load((const tensor_lane *)TENSOR_AT(k))
#define TENSOR_READ_MASK(k) tensor_v_load_bools((const uint8_t *)TENSOR_AT(k))
#define TENSOR_RESULT(name, inputs, first) \
    TENSOR_FORMULA_NAME(name)(TENSOR_EACH_INPUT_##inputs(first, TENSOR_READ_VECTOR))
#define TENSOR_LANE_CASE(id, name, inputs, store, type, first) \
    TENSOR_CASE(id, inputs, TENSOR_LANES, store((type *)result + done, TENSOR_RESULT(name, inputs, first)))

/* The lightest ops take two vectors a turn where a group has them. A turn of one is so short that its speed
 * depends on where the compiler happens to place it. */
#define TENSOR_TAKES_TWO(id)                                \
    (TENSOR_LANES > 1 && TENSOR_LANES < TENSOR_MAP_GROUP && \
     ((id) == TENSOR_MAP_ADD || (id) == TENSOR_MAP_SUB || (id) == TENSOR_MAP_MUL))
#define TENSOR_CHEAP_VECTOR(id, name, inputs)                                                              \
    TENSOR_CASE(id, inputs, TENSOR_LANES, {                                                                \
        tensor_v_store((tensor_lane *)result + done, TENSOR_RESULT(name, inputs, TENSOR_READ_VECTOR));     \
        if (TENSOR_TAKES_TWO(id)) {                                                                        \
            done += TENSOR_LANES;                                                                          \
            tensor_v_store((tensor_lane *)result + done, TENSOR_RESULT(name, inputs, TENSOR_READ_VECTOR)); \
        }                                                                                                  \
    })
#define TENSOR_CHEAP_TEST(id, name, inputs) \
    TENSOR_LANE_CASE(id, name, inputs, tensor_v_store_bools, uint8_t, TENSOR_READ_VECTOR)
#define TENSOR_CHEAP_CHOICE(id, name, inputs) \
    TENSOR_LANE_CASE(id, name, inputs, tensor_v_store, tensor_lane, TENSOR_READ_MASK)
#define TENSOR_CHEAP_MATHS TENSOR_NO_CASE
#define TENSOR_CHEAP_SCALAR TENSOR_NO_CASE
#define TENSOR_CHEAP_NONE TENSOR_NO_CASE
#define TENSOR_CHEAP_CASE(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_CHEAP_##floats(TENSOR_MAP_##id, name, inputs)

/* The commonest functions take two vectors at a time, which hides their long chains and saves a fifth. An odd
 * vector at the end is taken twice. */
#define TENSOR_GOES_IN_TWOS(id)                                                                         \
    (TENSOR_LANES > 1 && ((id) == TENSOR_MAP_EXP || (id) == TENSOR_MAP_LOG || (id) == TENSOR_MAP_SIN || \
                          (id) == TENSOR_MAP_TANH || (id) == TENSOR_MAP_SIGMOID || (id) == TENSOR_MAP_GELU))
#define TENSOR_COSTLY_MATHS(id, name, inputs)                                       \
    TENSOR_CASE(id, inputs, TENSOR_LANES, {                                         \
        tensor_lane *to = (tensor_lane *)result + done;                             \
        tensor_vector first = TENSOR_RESULT(name, inputs, TENSOR_READ_VECTOR);      \
        if (TENSOR_GOES_IN_TWOS(id)) {                                              \
            done = tensor_lesser(done + TENSOR_LANES, (count - 1) & -TENSOR_LANES); \
            tensor_vector second = TENSOR_RESULT(name, inputs, TENSOR_READ_VECTOR); \
            tensor_v_store((tensor_lane *)result + done, second);                   \
        }                                                                           \
        tensor_v_store(to, first);                                                  \
    })
#define TENSOR_COSTLY_VECTOR TENSOR_NO_CASE
#define TENSOR_COSTLY_TEST TENSOR_NO_CASE
#define TENSOR_COSTLY_CHOICE TENSOR_NO_CASE
#define TENSOR_COSTLY_SCALAR TENSOR_NO_CASE
#define TENSOR_COSTLY_NONE TENSOR_NO_CASE
#define TENSOR_COSTLY_CASE(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_COSTLY_##floats(TENSOR_MAP_##id, name, inputs)

/* A row's first and last vectors overlap the aligned ones between them. They are computed first and stored
 * last, since the result may be the input. */
#define TENSOR_COLUMN_CASE(id, name)                                                              \
    case id:                                                                                      \
        start = TENSOR_FORMULA_NAME(name)(tensor_v_load(from), number);                           \
        end = TENSOR_FORMULA_NAME(name)(tensor_v_load(from + last), number);                      \
        for (int64_t at = aligned; at < last; at += TENSOR_LANES)                                 \
            tensor_v_store(to + at, TENSOR_FORMULA_NAME(name)(tensor_v_load(from + at), number)); \
        break;

#define TENSOR_TEMPLATE "cpu/map_loops.inc"
#include "cpu/vector/each_float.inc"

/* ---- Loops over 16-bit floats, for basic ops, which would spend most of their time on converting blocks */

#define TENSOR_READ_FLOAT16(k) tensor_v_load_float16((const uint16_t *)TENSOR_AT(k))
#define TENSOR_READ_BFLOAT16(k) tensor_v_load_bfloat16((const uint16_t *)TENSOR_AT(k))
#define TENSOR_HALF_CASE(id, name, store, read) \
    TENSOR_CASE(id, 2, TENSOR_LANES,            \
                store((uint16_t *)result + done, TENSOR_FORMULA_NAME(name)(read(1), read(2))))
#define TENSOR_FLOAT16_CASE(id, name) TENSOR_HALF_CASE(id, name, tensor_v_store_float16, TENSOR_READ_FLOAT16)
#define TENSOR_BFLOAT16_CASE(id, name) \
    TENSOR_HALF_CASE(id, name, tensor_v_store_bfloat16, TENSOR_READ_BFLOAT16)

/* ---- Loops over doubles */

#define TENSOR_SCALAR_FORMULA(name) TENSOR_INLINE double tensor_double_##name
#define TENSOR_READ_DOUBLE(k) *(const double *)TENSOR_AT(k)

#define TENSOR_DOUBLE_SCALAR(id, name, inputs)                   \
    TENSOR_CASE(id, inputs, 1,                                   \
                ((double *)result)[done] = tensor_double_##name( \
                    TENSOR_EACH_INPUT_##inputs(TENSOR_READ_DOUBLE, TENSOR_READ_DOUBLE)))
#define TENSOR_DOUBLE_VECTOR TENSOR_NO_CASE
#define TENSOR_DOUBLE_MATHS TENSOR_NO_CASE
#define TENSOR_DOUBLE_TEST TENSOR_NO_CASE
#define TENSOR_DOUBLE_CHOICE TENSOR_NO_CASE
#define TENSOR_DOUBLE_NONE TENSOR_NO_CASE
#define TENSOR_DOUBLE_CASE(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_DOUBLE_##floats(TENSOR_MAP_##id, name, inputs)

/* ---- Loops over integers. A group has a fixed count, which lets the compiler vectorise it. */

#define TENSOR_INTEGER_FORMULA(name) TENSOR_INLINE int64_t tensor_integer_##name
#define TENSOR_READ_INT64(k) ((const int64_t *)TENSOR_AT(k))[lane]
#define TENSOR_READ_INT32(k) ((const uint32_t *)TENSOR_AT(k))[lane]
#define TENSOR_READ_BYTE(k) ((const uint8_t *)TENSOR_AT(k))[lane]
#define TENSOR_READ_BOOL(k) (TENSOR_READ_BYTE(k) != 0) /* foreign memory may hold any byte for true */
#define TENSOR_GROUP_CASE(id, name, inputs, type, read)                        \
    TENSOR_CASE(id, inputs, TENSOR_MAP_GROUP,                                  \
                TENSOR_INDEPENDENT for (int lane = 0; lane < TENSOR_MAP_GROUP; \
                                        lane++)((type *)result)[done + lane] = \
                    (type)tensor_integer_##name(TENSOR_EACH_INPUT_##inputs(read, read)))

/* Each gives its first, second or third argument, if any, for a kind of formula. */
#define TENSOR_BY_INTEGER(plain, wrapping, test) plain
#define TENSOR_BY_WRAPPING(plain, wrapping, test) wrapping
#define TENSOR_BY_TEST(plain, wrapping, test) test
#define TENSOR_BY_SAME(plain, wrapping, test)
#define TENSOR_BY_NONE(plain, wrapping, test)

#define TENSOR_PLAIN_CASE(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_BY_##integers(TENSOR_GROUP_CASE(TENSOR_MAP_##id, name, inputs, int64_t, TENSOR_READ_INT64), , )
#define TENSOR_INT64_CASE(id, name, inputs, rule, dtypes, floats, integers)                              \
    TENSOR_BY_##integers(, TENSOR_GROUP_CASE(TENSOR_MAP_##id, name, inputs, int64_t, TENSOR_READ_INT64), \
                         TENSOR_GROUP_CASE(TENSOR_MAP_##id, name, inputs, uint8_t, TENSOR_READ_INT64))
#define TENSOR_INT32_CASE(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_BY_##integers(, TENSOR_GROUP_CASE(TENSOR_MAP_##id, name, inputs, uint32_t, TENSOR_READ_INT32), )
#define TENSOR_BYTE_CASE(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_BY_##integers(, TENSOR_GROUP_CASE(TENSOR_MAP_##id, name, inputs, uint8_t, TENSOR_READ_BYTE), )
#define TENSOR_BOOL_CASE(id, name, inputs, rule, dtypes, floats, integers) \
    TENSOR_BY_##integers(, TENSOR_GROUP_CASE(TENSOR_MAP_##id, name, inputs, uint8_t, TENSOR_READ_BOOL), )

TENSOR_KERNELS_BEGIN
#include "cpu/formulas/integer.inc"
#include "cpu/formulas/scalar.inc"
TENSOR_LOOPS(tensor_double_loops, TENSOR_MAPS(TENSOR_DOUBLE_CASE))
TENSOR_LOOPS(tensor_integer_loops, TENSOR_MAPS(TENSOR_PLAIN_CASE))
TENSOR_LOOPS(tensor_byte_loops, TENSOR_MAPS(TENSOR_BYTE_CASE))
TENSOR_LOOPS(tensor_bool_loops, TENSOR_MAPS(TENSOR_BOOL_CASE))
TENSOR_KERNELS_END

#define TENSOR_TEMPLATE "cpu/map_other_types.inc"
#include "cpu/vector/each_isa.inc"

/* ---- The choice */

typedef enum {
    TENSOR_INTEGER_FORMULA_INTEGER,
    TENSOR_INTEGER_FORMULA_WRAPPING,
    TENSOR_INTEGER_FORMULA_TEST,
    TENSOR_INTEGER_FORMULA_SAME,
    TENSOR_INTEGER_FORMULA_NONE
} tensor_integer_formula;

static TENSOR_NO_INLINE void tensor_find_integer_loop(tensor_map_loop *loop, tensor_integer_formula kind,
                                                      tensor_dtype dtype) {
    static tensor_map_loop_fn *const wide[TENSOR_ISA_COUNT] = TENSOR_ISA_TABLE(tensor_int64_loops);
    static tensor_map_loop_fn *const narrow[TENSOR_ISA_COUNT] = TENSOR_ISA_TABLE(tensor_int32_loops);
    const tensor_dtype bytes = TENSOR_BOOL | TENSOR_UINT8 | TENSOR_INT8;
    loop->others = TENSOR_INT64;
    if (kind == TENSOR_INTEGER_FORMULA_SAME) loop->op = TENSOR_MAP_IDENTITY;
    if (kind == TENSOR_INTEGER_FORMULA_SAME || kind == TENSOR_INTEGER_FORMULA_INTEGER) {
        loop->run = tensor_integer_loops;
    } else if (kind == TENSOR_INTEGER_FORMULA_TEST || dtype == TENSOR_INT64) {
        loop->run = wide[tensor_machine_isa()];
    } else if (dtype & bytes && !(dtype == TENSOR_BOOL && loop->op == TENSOR_MAP_ADD)) {
        /* A sum of bools is left out because it can be 2. */
        loop->others = dtype;
        loop->run = dtype == TENSOR_BOOL ? tensor_bool_loops : tensor_byte_loops;
    } else {
        loop->others = TENSOR_INT32;
        loop->run = narrow[tensor_machine_isa()];
    }
    loop->first = loop->others;
    loop->result = kind == TENSOR_INTEGER_FORMULA_TEST ? (tensor_dtype)TENSOR_BOOL : loop->others;
}

#define TENSOR_LIST_KINDS(id, name, inputs, rule, dtypes, floats, integers) \
    {TENSOR_FLOAT_FORMULA_##floats, TENSOR_INTEGER_FORMULA_##integers},

void tensor_find_map_loop(tensor_map_loop *loop, tensor_map op, tensor_dtype dtype) {
    static const struct {
        tensor_float_formula floats;
        tensor_integer_formula integers;
    } kinds[] = {TENSOR_MAPS(TENSOR_LIST_KINDS)};
    static tensor_map_loop_fn *const vectors[2][TENSOR_ISA_COUNT][2] = {
        TENSOR_FLOAT_TABLE(tensor_cheap_loops), TENSOR_FLOAT_TABLE(tensor_costly_loops)};
    tensor_float_formula kind = kinds[op].floats;
    loop->op = op;
    loop->result = loop->first = loop->others = dtype;
    loop->is_costly = kind == TENSOR_FLOAT_FORMULA_MATHS;
    if (TENSOR_LIKELY(dtype == TENSOR_FLOAT32 && kind <= TENSOR_FLOAT_FORMULA_MATHS)) {
        loop->run = TENSOR_PICK(vectors[kind], TENSOR_FLOAT32);
        return;
    }
    tensor_dtype compute =
        tensor_formula_dtype(kind, kinds[op].integers != TENSOR_INTEGER_FORMULA_NONE, dtype);
    loop->is_costly |= kind == TENSOR_FLOAT_FORMULA_SCALAR;
    if (compute == TENSOR_INT64) {
        tensor_find_integer_loop(loop, kinds[op].integers, dtype);
        return;
    }
    loop->others = compute;
    loop->first = kind == TENSOR_FLOAT_FORMULA_CHOICE ? (tensor_dtype)TENSOR_BOOL : compute;
    loop->result = kind == TENSOR_FLOAT_FORMULA_TEST ? (tensor_dtype)TENSOR_BOOL : compute;
    loop->run = kind == TENSOR_FLOAT_FORMULA_SCALAR ? tensor_double_loops
                                                    : TENSOR_PICK(vectors[loop->is_costly], compute);
}

void tensor_prefer_narrow_division(tensor_map_loop *loop) {
    static tensor_map_loop_fn *const loops[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_cheap_loops);
    if (loop->op == TENSOR_MAP_DIV && loop->run == TENSOR_PICK(loops, loop->others) &&
        tensor_machine_isa() == TENSOR_ISA_AVX512 && tensor_machine_traits().wide_division_is_slow)
        loop->run = loops[TENSOR_ISA_AVX2][loop->others == TENSOR_FLOAT64];
}

void tensor_prefer_half_loop(tensor_map_loop *loop, tensor_dtype dtype) {
    static tensor_map_loop_fn *const halves[2][TENSOR_ISA_COUNT] = {TENSOR_ISA_TABLE(tensor_float16_loops),
                                                                    TENSOR_ISA_TABLE(tensor_bfloat16_loops)};
    tensor_map_loop_fn *run = halves[dtype == TENSOR_BFLOAT16][tensor_machine_isa()];
    if (!run || !tensor_is_basic_map(loop->op)) return;
    loop->run = run;
    loop->result = loop->first = loop->others = dtype;
}

tensor_column_loop_fn *tensor_column_loop_for(const tensor_map_loop *loop) {
    static tensor_column_loop_fn *const loops[TENSOR_ISA_COUNT][2] = TENSOR_FLOAT_TABLE(tensor_column_loops);
    bool exists = tensor_is_basic_map(loop->op) && loop->others & (TENSOR_FLOAT32 | TENSOR_FLOAT64);
    return exists ? TENSOR_PICK(loops, loop->others) : NULL;
}
