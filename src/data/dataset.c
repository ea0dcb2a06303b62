/* Datasets: making them from callbacks, tensors and each other, and reading samples. */
#include "data/dataset.h"

#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/index.h"
#include "ops/api/views.h"

static void tensor_dataset_destroy(tensor_counted *self) {
    tensor_dataset_body *dataset = (tensor_dataset_body *)self;
    if (dataset->destroy) dataset->destroy(dataset->user);
    tensor_drop(dataset->columns);
    tensor_drop(dataset->first);
    tensor_drop(dataset->second);
    tensor_drop(dataset->indices);
}

static const tensor_kind tensor_dataset_kind = {"dataset", tensor_dataset_destroy};

tensor_dataset_body *tensor_dataset_body_of(const tensor_dataset *dataset) {
    return (tensor_dataset_body *)tensor_object_of(dataset, &tensor_dataset_kind);
}

/* ---- Making ---- */

/* `first` may be NULL. */
static tensor_dataset_body *tensor_blank_dataset(int64_t length, const tensor_dataset *first) {
    tensor_dataset_body *dataset =
        (tensor_dataset_body *)tensor_object_new(&tensor_dataset_kind, sizeof *dataset);
    if (!dataset) return NULL;
    dataset->length = length;
    dataset->first = (tensor_dataset *)tensor_hold(first);
    return dataset;
}

#define TENSOR_CALL_DATASET(body) TENSOR_CALL_AS(tensor_dataset, tensor_first_handle(body))

static tensor_dataset_body *tensor_callback_dataset(int64_t length, tensor_get_item_fn *get_item, void *user,
                                                    tensor_destroy_fn *destroy) {
    if (!tensor_check_not_negative(length, "the length") ||
        !TENSOR_REQUIRE(get_item, TENSOR_ERROR_ARGUMENT, "get_item is NULL"))
        return NULL;
    tensor_dataset_body *dataset = tensor_blank_dataset(length, NULL);
    if (!dataset) return NULL;
    dataset->get_item = get_item;
    dataset->user = user;
    dataset->destroy = destroy;
    return dataset;
}

tensor_dataset *tensor_dataset_new(int64_t length, tensor_get_item_fn *get_item, void *user,
                                   tensor_destroy_fn *destroy) {
    return TENSOR_CALL_DATASET(tensor_callback_dataset(length, get_item, user, destroy));
}

/* -1 unless they all have the same number. */
static int64_t tensor_count_rows(const tensor_dict *columns) {
    int64_t rows = -1, count = tensor_dict_count(columns);
    if (count == 0) tensor_raise(TENSOR_ERROR_ARGUMENT, "a dataset needs at least one column");
    for (int64_t position = 0; position < count; position++) {
        const char *name = tensor_dict_name(columns, position);
        const tensor_t *column = tensor_dict_get(columns, name);
        if (!column || !TENSOR_REQUIRE(tensor_dim(column) > 0, TENSOR_ERROR_SHAPE,
                                       "\"%.200s\" is 0-dim, so it has no rows", name))
            return -1;
        if (position == 0) rows = tensor_size(column, 0);
        if (!TENSOR_REQUIRE(tensor_size(column, 0) == rows, TENSOR_ERROR_SHAPE,
                            "\"%.200s\" has %" PRId64 " rows, but \"%.200s\" has %" PRId64,
                            tensor_dict_name(columns, 0), rows, name, tensor_size(column, 0)))
            return -1;
    }
    return rows;
}

static tensor_dataset_body *tensor_column_dataset(const tensor_dict *columns) {
    int64_t rows = tensor_count_rows(columns);
    tensor_dict *own = rows < 0 ? NULL : tensor_change_each(columns, NULL, NULL);
    tensor_dataset_body *dataset = own ? tensor_blank_dataset(rows, NULL) : NULL;
    if (dataset) dataset->columns = (tensor_dict *)tensor_hold(own);
    return dataset;
}

tensor_dataset *tensor_dataset_from_tensors(const tensor_dict *columns) {
    return TENSOR_CALL_DATASET(tensor_column_dataset(columns));
}

static tensor_dataset_body *tensor_joined_dataset(const tensor_dataset *first, const tensor_dataset *second) {
    int64_t head = tensor_dataset_length(first), tail = tensor_dataset_length(second);
    if (head < 0 || tail < 0 ||
        !TENSOR_REQUIRE(head <= INT64_MAX - tail, TENSOR_ERROR_ARGUMENT, "the length overflows 64 bits"))
        return NULL;
    tensor_dataset_body *dataset = tensor_blank_dataset(head + tail, first);
    if (dataset) dataset->second = (tensor_dataset *)tensor_hold(second);
    return dataset;
}

tensor_dataset *tensor_dataset_concat(tensor_dataset *first, tensor_dataset *second) {
    return TENSOR_CALL_DATASET(tensor_joined_dataset(first, second));
}

static tensor_dataset_body *tensor_picked_dataset(const tensor_dataset *whole, const tensor_t *indices) {
    int64_t length = tensor_dataset_length(whole);
    tensor_t *picks = length < 0 ? NULL : tensor_wrap_sample_indices(tensor_index_vector(indices), length);
    tensor_dataset_body *dataset = picks ? tensor_blank_dataset(tensor_numel(picks), whole) : NULL;
    if (dataset) dataset->indices = (tensor_t *)tensor_hold(picks);
    return dataset;
}

tensor_dataset *tensor_dataset_subset(const tensor_dataset *dataset, const tensor_t *indices) {
    return TENSOR_CALL_DATASET(tensor_picked_dataset(dataset, indices));
}

static tensor_dataset_body *tensor_mapped_dataset(const tensor_dataset *plain, tensor_transform_fn *transform,
                                                  void *user, tensor_destroy_fn *destroy) {
    int64_t length = tensor_dataset_length(plain);
    if (length < 0 || !TENSOR_REQUIRE(transform, TENSOR_ERROR_ARGUMENT, "the transform is NULL")) return NULL;
    tensor_dataset_body *dataset = tensor_blank_dataset(length, plain);
    if (!dataset) return NULL;
    dataset->transform = transform;
    dataset->user = user;
    dataset->destroy = destroy;
    return dataset;
}

tensor_dataset *tensor_dataset_map(const tensor_dataset *dataset, tensor_transform_fn *transform, void *user,
                                   tensor_destroy_fn *destroy) {
    return TENSOR_CALL_DATASET(tensor_mapped_dataset(dataset, transform, user, destroy));
}

/* ---- Reading ---- */

/* For a dataset that is made of others: the one that has this sample, and in *index its place there. */
static const tensor_dataset_body *tensor_sample_source(const tensor_dataset_body *dataset, int64_t *index) {
    const tensor_dataset_body *first = tensor_dataset_body_of(dataset->first);
    if (dataset->indices) *index = tensor_indices_in(dataset->indices)[*index];
    if (*index < first->length) return first;
    *index -= first->length;
    return tensor_dataset_body_of(dataset->second);
}

static tensor_t *tensor_row_of(const tensor_t *column, const void *index) {
    return tensor_select(column, 0, *(const int64_t *)index);
}

static tensor_dict *tensor_end_sample_callback(tensor_callback callback, const tensor_dict *sample,
                                               const char *what) {
    tensor_dict *result = (tensor_dict *)tensor_callback_end(callback, sample, what);
    return result && tensor_dict_count(result) >= 0 ? result : NULL;
}

tensor_dict *tensor_read_sample(const tensor_dataset_body *dataset, int64_t index) {
    while (dataset->first && !dataset->transform)
        dataset = tensor_sample_source(dataset, &index);
    if (dataset->columns) return tensor_change_each(dataset->columns, tensor_row_of, &index);
    if (!dataset->transform) {
        tensor_callback callback = tensor_callback_begin();
        return tensor_end_sample_callback(callback, dataset->get_item(index, dataset->user), "get_item");
    }
    const tensor_dataset_body *source = tensor_dataset_body_of(dataset->first);
    tensor_dict *sample = tensor_read_sample(source, index);
    /* A callback may return a dictionary that it keeps, which the transform must not change. */
    if (sample && !source->columns) sample = tensor_change_each(sample, NULL, NULL);
    if (!sample) return NULL;
    tensor_callback callback = tensor_callback_begin();
    return tensor_end_sample_callback(callback, dataset->transform(sample, dataset->user), "the transform");
}

const char *tensor_sample_path(const tensor_dataset_body *dataset, int64_t index) {
    while (dataset->first)
        dataset = tensor_sample_source(dataset, &index);
    return dataset->paths ? dataset->paths[index] : NULL;
}

bool tensor_can_gather(const tensor_dataset_body *dataset) {
    while (dataset->indices)
        dataset = tensor_dataset_body_of(dataset->first);
    return dataset->columns != NULL;
}

static tensor_t *tensor_rows_of(const tensor_t *column, const void *rows) {
    return tensor_index_select(column, 0, tensor_to((const tensor_t *)rows, tensor_device_of(column)));
}

tensor_dict *tensor_gather_samples(const tensor_dataset_body *dataset, const int64_t *indices,
                                   int64_t count) {
    tensor_t *rows = tensor_from_data(indices, TENSOR_DIMS(count), TENSOR_INT64 | TENSOR_CPU);
    if (!rows) return NULL;
    int64_t *each = tensor_indices_in(rows);
    for (; dataset->indices; dataset = tensor_dataset_body_of(dataset->first))
        for (int64_t i = 0; i < count; i++)
            each[i] = tensor_indices_in(dataset->indices)[each[i]];
    return tensor_change_each(dataset->columns, tensor_rows_of, rows);
}

int64_t tensor_dataset_length(const tensor_dataset *dataset) {
    return TENSOR_CALL_INT(tensor_dataset_body_of(dataset) ? tensor_dataset_body_of(dataset)->length : -1);
}

/* The body, if *index is in range. */
static const tensor_dataset_body *tensor_dataset_at(const tensor_dataset *dataset, int64_t *index) {
    const tensor_dataset_body *body = tensor_dataset_body_of(dataset);
    return body && tensor_wrap_sample_index(index, body->length) ? body : NULL;
}

tensor_dict *tensor_dataset_get(const tensor_dataset *dataset, int64_t index) {
    tensor_enter(__func__);
    const tensor_dataset_body *body = tensor_dataset_at(dataset, &index);
    return (tensor_dict *)tensor_leave(body ? tensor_read_sample(body, index) : NULL);
}

const char *tensor_dataset_path(const tensor_dataset *dataset, int64_t index) {
    tensor_enter(__func__);
    const tensor_dataset_body *body = tensor_dataset_at(dataset, &index);
    tensor_leave(NULL);
    return body ? tensor_sample_path(body, index) : NULL;
}
