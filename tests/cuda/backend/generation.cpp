/* Sequences, which must equal the CPU's, and random numbers, which are held to their distributions. */
#include "compare.h"

#include <algorithm>

TEST sequences_in_every_dtype() {
    for (tensor_dtype dtype : all_dtypes)
        for (int64_t count : {0, 1, 2, 100}) {
            compare("arange", OF(tensor_arange_int(3, 3 + count, 1, dtype | x.device)), {});
            compare("arange by fractions", OF(tensor_arange(0, 1.25 * (double)count, 1.25, dtype | x.device)),
                    {});
            compare("linspace", OF(tensor_linspace(0.5, 99.5, count, dtype | x.device)), {}, 1);
            compare("logspace", OF(tensor_logspace(0.25, 4.25, count, 3, dtype | x.device)), {}, 16);
            compare("eye", OF(tensor_eye(count, 3, dtype | x.device)), {});
        }
    compare("arange past 2^53",
            OF(tensor_arange_int(INT64_MAX - 70001, INT64_MAX, 1, TENSOR_INT64 | x.device)), {});
    compare("arange_out", OF(tensor_arange_out(x[0], 9, 0, -1)),
            {sample(TENSOR_FLOAT32, TENSOR_DIMS(9), layout::gapped)});
    return verdict();
}

static std::vector<double> numbers_of(const tensor_t *t) {
    std::vector<double> numbers((size_t)std::max<int64_t>(tensor_numel(t), 0));
    if (!tensor_read(tensor_cpu(t), numbers.data(), numbers.size(), TENSOR_FLOAT64)) puts(tensor_error());
    return numbers;
}

constexpr int64_t draws = 20001;
/* By the Dvoretzky-Kiefer-Wolfowitz inequality, true draws stray this far less than once in a million. */
static const double kolmogorov_limit = sqrt(log(2e6) / (2 * draws));

/* The greatest gap between `cumulative` and the share of the draws that are at most each of them. */
static double distance_from(double (*cumulative)(double), const tensor_t *t) {
    std::vector<double> numbers = numbers_of(t);
    if (numbers.empty() || !std::all_of(numbers.begin(), numbers.end(), [](double x) { return !isnan(x); }))
        return 1;
    std::sort(numbers.begin(), numbers.end());
    double distance = numbers.front() == numbers.back();
    for (size_t index = 0; index < numbers.size(); index++)
        if (index + 1 == numbers.size() || numbers[index] != numbers[index + 1])
            distance =
                fmax(distance, fabs(cumulative(numbers[index]) - double(index + 1) / (double)numbers.size()));
    return distance;
}

static double normal_below(double z) {
    return erfc(-z * M_SQRT1_2) / 2;
}

/* Philox4x32-10's first words for a key. Those for 0 are among Random123's known answers; cuRAND gave the
 * others. */
TEST uniform_draws_are_the_top_bits_of_philox() {
    const struct {
        uint64_t seed;
        uint32_t words[4];
    } answers[] = {{0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
                   {0x299f31d0a4093822, {0x0e847852, 0xaddb136a, 0x59b5ba7a, 0x7062ac6b}}};
    for (const auto &[seed, words] : answers) {
        tensor_manual_seed(seed);
        std::vector<double> numbers = numbers_of(tensor_rand(TENSOR_DIMS(4), TENSOR_FLOAT32 | TENSOR_CUDA));
        ASSERT_EQ(4, numbers.size());
        for (size_t index = 0; index < 4; index++)
            ASSERT_EQ((words[index] >> 8) * 0x1p-24, numbers[index]);
    }
    PASS();
}

TEST draws_follow_their_distributions() {
    const struct {
        const char *name;
        tensor_t *(*draw)(tensor_t *t);
        double (*cumulative)(double x);
    } distributions[] = {
        {"uniform", [](tensor_t *t) { return tensor_uniform_(t, -1, 3); },
         [](double x) { return (x + 1) / 4; }},
        {"normal", [](tensor_t *t) { return tensor_normal_(t, 1, 2); },
         [](double x) { return normal_below((x - 1) / 2); }},
        {"log_normal", [](tensor_t *t) { return tensor_log_normal_(t, 1, 2); },
         [](double x) { return normal_below((log(x) - 1) / 2); }},
        {"exponential", [](tensor_t *t) { return tensor_exponential_(t, 3); },
         [](double x) { return -expm1(-3 * x); }},
        {"cauchy", [](tensor_t *t) { return tensor_cauchy_(t, 1, 2); },
         [](double x) { return 0.5 + atan((x - 1) / 2) / M_PI; }},
        {"geometric", [](tensor_t *t) { return tensor_geometric_(t, 0.25); },
         [](double x) { return 1 - pow(0.75, x); }},
        {"bernoulli", [](tensor_t *t) { return tensor_bernoulli_(t, tensor_scalar(0.3)); },
         [](double x) { return x == 0 ? 0.7 : 1; }},
        {"integer", [](tensor_t *t) { return tensor_random_(t, -3, 7); },
         [](double x) { return (x + 4) / 10; }},
    };
    for (tensor_dtype dtype : floating_dtypes)
        for (const auto &[name, draw, cumulative] : distributions) {
            double distance =
                distance_from(cumulative, draw(tensor_empty(TENSOR_DIMS(draws), dtype | TENSOR_CUDA)));
            /* Rounding to bfloat16 moves up to this share of the draws past a point. */
            double rounding = dtype == TENSOR_BFLOAT16 ? 0x1p-8 : 0;
            if (distance > kolmogorov_limit + rounding)
                printf("%s in %s is %g away\n", name, tensor_dtype_name(dtype), distance);
            ASSERT_LTE(distance, kolmogorov_limit + rounding);
        }
    PASS();
}

TEST integer_draws_fill_their_range() {
    for (tensor_dtype dtype : all_dtypes) {
        tensor_t *bits = tensor_randint(0, 2, TENSOR_DIMS(draws), dtype | TENSOR_CUDA);
        ASSERT_LTE(distance_from([](double x) { return (x + 1) / 2; }, bits), kolmogorov_limit);
    }
    tensor_t *wide = tensor_randint(-(INT64_C(1) << 50), INT64_C(1) << 50, TENSOR_DIMS(draws), TENSOR_CUDA);
    ASSERT_LTE(distance_from([](double x) { return x * 0x1p-51 + 0.5; }, wide), kolmogorov_limit);
    PASS();
}

TEST uniform_draws_never_reach_their_top() {
    for (tensor_dtype dtype : floating_dtypes) {
        tensor_t *t =
            tensor_cpu(tensor_uniform_(tensor_empty(TENSOR_DIMS(draws), dtype | TENSOR_CUDA), 1, 1.0625));
        ASSERT_GTE(tensor_item(tensor_min(t)), 1);
        ASSERT_LT(tensor_item(tensor_max(t)), 1.0625);
    }
    PASS();
}

TEST draws_are_independent_and_follow_the_seed() {
    auto draw = [] { return tensor_cpu(tensor_randn(TENSOR_DIMS(draws), TENSOR_FLOAT64 | TENSOR_CUDA)); };
    tensor_manual_seed(7);
    tensor_t *first = draw();
    tensor_t *second = draw();
    tensor_manual_seed(7);
    ASSERT_MATCH(first, draw(), 0);
    tensor_manual_seed(UINT64_C(7) + (UINT64_C(1) << 32));
    tensor_t *all = tensor_cat(TENSOR_LIST(first, second, draw()), 0);
    ASSERT_EQ(3 * draws, tensor_numel(tensor_unique(all, false, false).values));
    /* Such a mean has a standard deviation of 1 / sqrt(count). */
    for (int64_t lag : {INT64_C(1), INT64_C(2), INT64_C(4), INT64_C(256), draws})
        ASSERT_IN_RANGE(
            0, tensor_item(tensor_mean(tensor_mul(all, tensor_roll(all, TENSOR_DIMS(lag), TENSOR_DIMS(0))))),
            5 / sqrt(3 * draws));
    PASS();
}

TEST draws_write_only_their_target() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : writable_layouts)
            compare("random_", OF(tensor_random_(x[0], 0, 1)),
                    {sample(dtype, TENSOR_DIMS(7, 151), arrangement, values::positive)});
    return verdict();
}

TEST shuffles_are_uniform_permutations() {
    for (int64_t count : {0, 1, 2, 33, 5000}) {
        tensor_t *order = tensor_cpu(tensor_randperm(count, TENSOR_CUDA));
        ASSERT_MATCH(counting(TENSOR_DIMS(count), TENSOR_INT64), tensor_sort(order, 0, false).values, 0);
    }
    const int shuffles = 600;
    int counts[3][3] = {};
    for (int shuffle = 0; shuffle < shuffles; shuffle++) {
        std::vector<double> order = numbers_of(tensor_randperm(3, TENSOR_CUDA));
        ASSERT_EQ(3, order.size());
        counts[(int)order[0]][(int)order[1]]++;
    }
    /* Chi-squared with five degrees of freedom passes 36 less than once in a million. */
    double chi_squared = 0;
    for (int first = 0; first < 3; first++)
        for (int second = 0; second < 3; second++)
            if (first != second)
                chi_squared += pow(counts[first][second] - shuffles / 6.0, 2) / (shuffles / 6.0);
    ASSERT_LT(chi_squared, 36);
    PASS();
}

TEST samplers_follow_their_weights() {
    tensor_t *picks = tensor_multinomial(tensor_cuda(floats("[1, 2, 3, 4]")), draws, true);
    ASSERT_LTE(distance_from([](double x) { return (x + 1) * (x + 2) / 20; }, picks), kolmogorov_limit);
    picks = tensor_multinomial(tensor_expand(tensor_cuda(floats("[1, 3]")), TENSOR_DIMS(draws, 2)), 1, false);
    ASSERT_LTE(distance_from([](double x) { return x == 0 ? 0.25 : 1; }, picks), kolmogorov_limit);
    tensor_t *kept = tensor_dropout(tensor_ones(TENSOR_DIMS(draws), TENSOR_CUDA), 0.75, true);
    ASSERT_LTE(distance_from([](double x) { return x == 0 ? 0.75 : x == 4; }, kept), kolmogorov_limit);
    PASS();
}

void test_generation() {
    RUN_TEST(sequences_in_every_dtype);
    RUN_TEST(uniform_draws_are_the_top_bits_of_philox);
    RUN_TEST(draws_follow_their_distributions);
    RUN_TEST(integer_draws_fill_their_range);
    RUN_TEST(uniform_draws_never_reach_their_top);
    RUN_TEST(draws_are_independent_and_follow_the_seed);
    RUN_TEST(draws_write_only_their_target);
    RUN_TEST(shuffles_are_uniform_permutations);
    RUN_TEST(samplers_follow_their_weights);
}
