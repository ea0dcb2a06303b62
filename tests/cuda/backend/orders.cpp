/* Sorting, selecting and searching. */
#include "lines.h"

static void compare_sorts(tensor_t *t, int dim) {
    compare("sort", OF(tensor_sort(x[0], dim, false)), {t});
    compare("descending sort", OF(tensor_sort(x[0], dim, true)), {t});
}

static void compare_selections(tensor_t *t, int dim) {
    int64_t k = tensor_dim(t) ? (tensor_size(t, dim) + 2) / 3 : 1;
    compare("topk", OF(tensor_topk(x[0], k, dim, true)), {t});
    compare("kthvalue", OF(tensor_kthvalue(x[0], k, dim, false)), {t});
    compare("median", OF(tensor_median_dim(x[0], dim, false)), {t});
    compare("nanmedian", OF(tensor_nanmedian_dim(x[0], dim, true)), {t});
}

static results unique_of(const tensor_t *t) {
    tensor_unique_result unique = tensor_unique(t, true, true);
    return {unique.values, unique.inverse_indices, unique.counts};
}

TEST sorts_are_stable_in_every_layout_and_size() {
    for_each_layout(values::special, compare_sorts);
    for_each_size(TENSOR_FLOAT32, values::special, compare_sorts);
    for_each_size(TENSOR_INT64, values::special, compare_sorts);
    compare_sorts(tensor_cat(TENSOR_LIST(floats("[nan, 0, -0.0, 1]"), tensor_neg(floats("[nan, 0, 1]"))), 0),
                  0);
    return verdict();
}

TEST selections_in_every_layout_and_size() {
    for_each_layout(values::special, compare_selections);
    for_each_size(TENSOR_FLOAT16, values::special, compare_selections);
    for (values kind : {values::precise, values::eighths})
        compare("few of many", OF(tensor_topk(x[0], 50, 1, false)),
                {sample(TENSOR_FLOAT32, TENSOR_DIMS(2, 70001), layout::contiguous, kind)});
    compare_selections(floats("[[nan, nan, nan], [2, nan, 1], [3, 1, 2]]"), 1);
    compare_with_gradients("topk", OF(tensor_topk(x[0], 2, 0, false)),
                           {sample(TENSOR_FLOAT32, TENSOR_DIMS(5, 4))}, 0);
    return verdict();
}

TEST searches_find_the_same_places() {
    for (tensor_dtype dtype : all_dtypes)
        for (int64_t length : {0, 1, 100})
            for (bool right : {false, true}) {
                tensor_t *sorted =
                    tensor_sort(sample(dtype, TENSOR_DIMS(3, length), layout::contiguous, values::special), 1,
                                false)
                        .values;
                tensor_t *wanted = sample(dtype, TENSOR_DIMS(3, 130), layout::gapped, values::special);
                compare("searchsorted", OF(tensor_searchsorted(x[0], x[1], right)), {sorted, wanted});
                compare("bucketize", OF(tensor_bucketize(x[1], tensor_select(x[0], 0, 1), right)),
                        {sorted, wanted});
            }
    return verdict();
}

TEST counting_ops_agree() {
    for (tensor_dtype dtype : all_dtypes) {
        tensor_t *t = sample(dtype, TENSOR_DIMS(6, 50), layout::padded, values::positive);
        compare("unique", OF(unique_of(x[0])), {t});
        compare("mode", OF(tensor_mode(x[0], 1, false)), {t});
        compare("isin", OF(tensor_isin(x[0], x[1], false)), {t, sample(dtype, TENSOR_DIMS(20))});
        compare("histc", OF(tensor_histc(x[0], 4, 0, 0)), {t});
        compare("bincount", OF(tensor_bincount(tensor_ravel(x[0]), TENSOR_NONE, 0)), {t});
    }
    return verdict();
}

void test_orders() {
    RUN_TEST(sorts_are_stable_in_every_layout_and_size);
    RUN_TEST(selections_in_every_layout_and_size);
    RUN_TEST(searches_find_the_same_places);
    RUN_TEST(counting_ops_agree);
}
