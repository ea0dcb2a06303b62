/* Runs one program on the CPU and on the device, and compares all that it returns or changes. */
#ifndef BACKEND_COMPARE_H
#define BACKEND_COMPARE_H

#include "tensor.h"

extern "C" {
#include "support.h"
}

#include <functional>
#include <string>
#include <vector>

using tensors = std::vector<tensor_t *>;

/* ---- Inputs, on the CPU ---- */

enum class values {
    eighths,  /* from -2 to 2, or for integers -16 to 16: many are equal, and sums are exact in any order */
    precise,  /* the same range, with every bit in use */
    positive, /* eighths from 1/8 to 2, or 1 to 16 */
    units,    /* 1 and -1, with a rare 2: products stay in range */
    special   /* eighths among zeros, infinities, NaN and the ends of the dtype's range */
};

enum class layout {
    contiguous,
    misaligned, /* starts one element into its storage */
    gapped,     /* a gap after each element */
    padded,     /* a gap after each row */
    transposed, /* axis 0 is innermost */
    broadcast   /* axis 0 has stride 0, so it cannot be written to */
};
inline constexpr layout writable_layouts[] = {layout::contiguous, layout::misaligned, layout::gapped,
                                              layout::padded, layout::transposed};
inline constexpr layout all_layouts[] = {layout::contiguous, layout::misaligned, layout::gapped,
                                         layout::padded,     layout::transposed, layout::broadcast};

tensor_t *sample(tensor_dtype dtype, tensor_dims shape, layout arrangement = layout::contiguous,
                 values kind = values::eighths);
/* int64, from `low` up to but not including `high`. */
tensor_t *indices(int64_t low, int64_t high, tensor_dims shape, layout arrangement = layout::contiguous);
tensor_t *arranged(const tensor_t *t, layout arrangement);
/* A vector of the dtype's awkward values. */
tensor_t *special_values(tensor_dtype dtype);

/* ---- Comparisons ---- */

struct operands : tensors {
    tensor_device device;
};

struct results : tensors {
    using tensors::tensors;
    results(tensor_t *only) : tensors{only} {
    }
    results(tensor_ranked pair) : tensors{pair.values, pair.indices} {
    }
};

using program = std::function<results(const operands &x)>;

/* A program of one expression, in which x[0], x[1] and so on are the inputs. */
#define OF(...) [=]([[maybe_unused]] const operands &x) -> results { return __VA_ARGS__; }

/* Floats may differ by `roundings` times their dtype's epsilon, times 1 + |expected|. With 0, even the signs
 * of zeros must agree. If the CPU refuses the dtypes, so must the device. */
void compare(const std::string &name, const program &run, const tensors &inputs, double roundings = 0);
/* The same, and also the gradients of the floating inputs. */
void compare_with_gradients(const std::string &name, const program &run, const tensors &inputs,
                            double roundings);
/* Both must fail alike, though the device may do so only when it is next waited for. */
void compare_failure(const std::string &name, const program &run, const tensors &inputs);

/* Ends a test: it passes if it compared something, and nothing differed. */
greatest_test_res verdict();

void test_copies();
void test_maps();
void test_reductions();
void test_orders();
void test_indexing();
void test_products();
void test_generation();
void test_training();
void test_layers();
void test_huge();

#endif
