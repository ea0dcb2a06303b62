/* The comparison of a device with the CPU. */
#include "compare.h"

#include <algorithm>
#include <float.h>
#include <utility>

static int cases, failures;
constexpr int failures_shown = 12;

struct outcome {
    tensor_status status = TENSOR_OK;
    std::string error;
    tensors returned, storages;
};

static std::string text_of(tensor_dims dims) {
    char text[400];
    tensor_snprint_dims(text, sizeof text, dims);
    return text;
}

static void report(const std::string &name, const tensors &inputs, const std::string &problem) {
    if (++failures > failures_shown) return;
    printf("%s: %s\n", name.c_str(), problem.c_str());
    for (const tensor_t *input : inputs)
        if (input)
            printf("    given %s %s, strides %s, offset %lld\n", tensor_dtype_name(tensor_dtype_of(input)),
                   text_of(tensor_shape(input)).c_str(), text_of(tensor_strides(input)).c_str(),
                   (long long)tensor_storage_offset(input));
}

greatest_test_res verdict() {
    int compared = std::exchange(cases, 0);
    int differed = std::exchange(failures, 0);
    if (differed) printf("%d of %d cases differ from the CPU\n", differed, compared);
    ASSERT_GT(compared, 0);
    ASSERT_EQ(0, differed);
    PASS();
}

/* ---- Running ---- */

/* A copy of its storage, up to its last element. */
static tensor_t *storage_on(tensor_device device, const tensor_t *t) {
    int64_t span = tensor_storage_offset(t) + 1;
    for (int axis = 0; axis < tensor_dim(t); axis++)
        span += (tensor_size(t, axis) - 1) * tensor_stride(t, axis);
    if (tensor_numel(t) == 0) span = 0;
    tensor_t *whole = tensor_as_strided(t, TENSOR_DIMS(span), TENSOR_DIMS(1), 0);
    return device == TENSOR_CPU ? tensor_clone(whole) : tensor_to(whole, device);
}

/* Weights each result by a pattern of eighths, so that every element's gradient is its own. */
static void append_gradients(tensors &returned, const tensors &inputs) {
    tensors outputs, weights;
    for (tensor_t *output : returned) {
        if (!output || !tensor_requires_grad(output)) continue;
        tensor_t *pattern =
            tensor_remainder(counting(tensor_shape(output), TENSOR_FLOAT32), tensor_scalar(11));
        outputs.push_back(output);
        weights.push_back(tensor_to(tensor_div(tensor_sub(pattern, tensor_scalar(4)), tensor_scalar(8)),
                                    tensor_options_of(output)));
    }
    if (outputs.empty() || tensor_error()) return;
    tensor_backward_options options = {};
    options.retain_graph = true;
    for (size_t index = 0; index < outputs.size(); index++)
        tensor_backward_with(outputs[index], weights[index], &options);
    for (tensor_t *input : inputs)
        if (tensor_requires_grad(input)) returned.push_back(tensor_grad(input));
}

static outcome run_on(tensor_device device, const program &run, const tensors &inputs, bool differentiates) {
    outcome seen;
    operands placed;
    placed.device = device;
    for (const tensor_t *input : inputs) {
        seen.storages.push_back(storage_on(device, input));
        placed.push_back(tensor_detach(tensor_as_strided(
            seen.storages.back(), tensor_shape(input), tensor_strides(input), tensor_storage_offset(input))));
        if (differentiates && tensor_is_floating_point(input)) tensor_requires_grad_(placed.back(), true);
    }
    seen.returned = run(placed);
    if (differentiates) append_gradients(seen.returned, placed);
    if (device != TENSOR_CPU) tensor_cuda_synchronize(device);
    if (tensor_error()) {
        seen.status = tensor_error_status();
        seen.error = tensor_error();
        tensor_clear_error();
    }
    return seen;
}

/* ---- Judging ---- */

static double epsilon_of(tensor_dtype dtype) {
    if (dtype == TENSOR_FLOAT64) return DBL_EPSILON;
    return dtype == TENSOR_FLOAT32 ? FLT_EPSILON : dtype == TENSOR_FLOAT16 ? 0x1p-10 : 0x1p-7;
}

template <typename Element> static std::vector<Element> elements_of(const tensor_t *t, tensor_dtype dtype) {
    std::vector<Element> elements((size_t)tensor_numel(t));
    /* Moved first, so that no kernel of the device's takes part in judging it. */
    if (!elements.empty()) tensor_read(tensor_cpu(t), elements.data(), elements.size(), dtype);
    return elements;
}

static bool are_close(double expected, double got, double tolerance) {
    if (isnan(expected) || isnan(got)) return isnan(expected) && isnan(got);
    if (tolerance == 0) return expected == got && signbit(expected) == signbit(got);
    return expected == got ||
           (isfinite(expected) && fabs(expected - got) <= tolerance * (1 + fabs(expected)));
}

static std::string difference_in_elements(const tensor_t *expected, const tensor_t *got, double roundings) {
    tensor_dtype dtype = tensor_dtype_of(expected);
    char text[200];
    if (!tensor_is_floating_point(expected)) {
        auto a = elements_of<long long>(expected, TENSOR_INT64),
             b = elements_of<long long>(got, TENSOR_INT64);
        size_t index = (size_t)(std::mismatch(a.begin(), a.end(), b.begin()).first - a.begin());
        if (index == a.size()) return "";
        snprintf(text, sizeof text, "element %zu is %lld, not %lld", index, b[index], a[index]);
        return text;
    }
    /* Halves are computed in float32, so most of its roundings never show in them. */
    if (epsilon_of(dtype) > FLT_EPSILON) roundings = fmin(roundings, fmax(1, roundings / 8));
    auto a = elements_of<double>(expected, TENSOR_FLOAT64), b = elements_of<double>(got, TENSOR_FLOAT64);
    for (size_t index = 0; index < a.size(); index++) {
        if (are_close(a[index], b[index], roundings * epsilon_of(dtype))) continue;
        snprintf(text, sizeof text, "element %zu is %.17g, not %.17g", index, b[index], a[index]);
        return text;
    }
    return "";
}

static std::string difference(const tensor_t *expected, const tensor_t *got, double roundings) {
    if (expected == TENSOR_NONE || got == TENSOR_NONE) return expected == got ? "" : "only one has it";
    if (!expected || !got) return "it is NULL, without an error";
    if (tensor_device_of(got) != TENSOR_CUDA) return "it is not on the device";
    if (tensor_dtype_of(got) != tensor_dtype_of(expected)) return "its dtype differs";
    if (text_of(tensor_shape(got)) != text_of(tensor_shape(expected))) return "its shape differs";
    if (text_of(tensor_strides(got)) != text_of(tensor_strides(expected))) return "its strides differ";
    std::string found = difference_in_elements(expected, got, roundings);
    return tensor_error() ? tensor_error() : found;
}

static std::string difference(const outcome &expected, const outcome &got, double roundings) {
    if (expected.status != TENSOR_OK && expected.status != TENSOR_ERROR_DTYPE)
        return "the CPU fails: " + expected.error;
    if (got.status != expected.status)
        return got.status == TENSOR_OK ? "only the CPU fails: " + expected.error : got.error;
    if (got.status != TENSOR_OK) return "";
    if (got.returned.size() != expected.returned.size()) return "the number of results differs";
    for (size_t index = 0; index < got.returned.size(); index++) {
        std::string found = difference(expected.returned[index], got.returned[index], roundings);
        if (!found.empty()) return "in result " + std::to_string(index) + ", " + found;
    }
    for (size_t index = 0; index < got.storages.size(); index++) {
        std::string found = difference(expected.storages[index], got.storages[index], roundings);
        if (!found.empty()) return "in the storage of input " + std::to_string(index) + ", " + found;
    }
    return "";
}

static void judge(const std::string &name, const program &run, const tensors &inputs, double roundings,
                  bool differentiates) {
    tensor_scope scope = tensor_scope_begin();
    outcome expected = run_on(TENSOR_CPU, run, inputs, differentiates);
    outcome got = run_on(TENSOR_CUDA, run, inputs, differentiates);
    std::string problem = difference(expected, got, roundings);
    cases += expected.status != TENSOR_ERROR_DTYPE;
    if (!problem.empty()) report(name, inputs, problem);
    tensor_clear_error();
    tensor_scope_end(scope);
}

void compare(const std::string &name, const program &run, const tensors &inputs, double roundings) {
    judge(name, run, inputs, roundings, false);
}

void compare_with_gradients(const std::string &name, const program &run, const tensors &inputs,
                            double roundings) {
    judge(name, run, inputs, roundings, true);
}

void compare_failure(const std::string &name, const program &run, const tensors &inputs) {
    outcome expected = run_on(TENSOR_CPU, run, inputs, false);
    outcome got = run_on(TENSOR_CUDA, run, inputs, false);
    cases++;
    if (expected.status == TENSOR_OK || got.status != expected.status)
        report(name, inputs, "the CPU says \"" + expected.error + "\" and the device \"" + got.error + "\"");
}
