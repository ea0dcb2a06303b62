/* Changing and stacking samples, and checking indices. */
#include "data/samples.h"

#include "core/table.h"
#include "data/api/loader.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/join.h"

tensor_dict *tensor_change_each(const tensor_dict *dict, tensor_change_fn *change, const void *context) {
    const tensor_table *table = tensor_dict_table(dict);
    tensor_dict *changed = table ? tensor_dict_new() : NULL;
    for (size_t position = 0; changed && position < table->count; position++) {
        const char *name = table->entries[position].key;
        for (int64_t place = 0, length = tensor_dict_length(dict, name); place < length; place++) {
            tensor_t *t = tensor_dict_get_at(dict, name, place);
            if (!t || !tensor_dict_append(changed, name, change ? change(t, context) : t)) return NULL;
        }
    }
    return changed;
}

/* ---- Collation ---- */

typedef struct {
    tensor_dict *const *at;
    const int64_t *indices;
    const char *const *paths;
    int64_t count;
} tensor_sample_list;

typedef struct {
    char one[320], other[320];
} tensor_sample_titles;

static void tensor_write_sample_title(char *title, size_t size, const tensor_sample_list *samples,
                                      int64_t position) {
    int64_t number = samples->indices ? samples->indices[position] : position;
    if (samples->paths && samples->paths[position])
        (void)snprintf(title, size, "sample %" PRId64 " (\"%.280s\")", number, samples->paths[position]);
    else
        (void)snprintf(title, size, "sample %" PRId64, number);
}

/* What a message calls two samples that disagree. */
static tensor_sample_titles tensor_title_samples(const tensor_sample_list *samples, int64_t one,
                                                 int64_t other) {
    tensor_sample_titles titles;
    tensor_write_sample_title(titles.one, sizeof titles.one, samples, one);
    tensor_write_sample_title(titles.other, sizeof titles.other, samples, other);
    return titles;
}

/* Each name of one sample is in another, and holds as many tensors there. */
static bool tensor_check_names_recur(const tensor_sample_list *samples, int64_t one, int64_t other) {
    const tensor_table *table = tensor_dict_table(samples->at[one]);
    for (size_t position = 0; position < table->count; position++) {
        const char *name = table->entries[position].key;
        int64_t here = tensor_dict_length(samples->at[one], name);
        bool recurs = tensor_dict_contains(samples->at[other], name);
        if (recurs && tensor_dict_length(samples->at[other], name) == here) continue;
        tensor_sample_titles titles = tensor_title_samples(samples, one, other);
        if (!recurs)
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "cannot batch \"%.200s\": %s has it, but %s does not",
                                 name, titles.one, titles.other);
        return TENSOR_REFUSE(
            TENSOR_ERROR_SHAPE,
            "cannot batch \"%.200s\": it is a list of %" PRId64 " in %s, but of %" PRId64 " in %s", name,
            here, titles.one, tensor_dict_length(samples->at[other], name), titles.other);
    }
    return true;
}

static bool tensor_check_same_names(const tensor_sample_list *samples) {
    for (int64_t i = 0; i < samples->count; i++) {
        if (!tensor_dict_table(samples->at[i]) || !tensor_check_names_recur(samples, 0, i)) return false;
        if (tensor_dict_table(samples->at[i])->count != tensor_dict_table(samples->at[0])->count)
            return tensor_check_names_recur(samples, i, 0);
    }
    return true;
}

static tensor_t *tensor_stack_named(const tensor_sample_list *samples, const char *name, int64_t place) {
    tensor_t **pieces = (tensor_t **)tensor_scratch(samples->count, sizeof *pieces);
    if (!pieces) return NULL;
    for (int64_t i = 0; i < samples->count; i++) {
        pieces[i] = tensor_dict_get_at(samples->at[i], name, place);
        if (!pieces[i]) return NULL;
        if (tensor_dims_equal(&tensor_array_of(pieces[0])->shape, &tensor_array_of(pieces[i])->shape))
            continue;
        tensor_sample_titles titles = tensor_title_samples(samples, 0, i);
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "cannot batch \"%.200s\": it has shape %s in %s, but %s in %s; resize them, or "
                           "give a collate function",
                           name, tensor_shape_text(pieces[0]), titles.one, tensor_shape_text(pieces[i]),
                           titles.other);
    }
    tensor_list list = {(size_t)samples->count, pieces};
    return tensor_stack(list, 0);
}

tensor_dict *tensor_stack_samples(tensor_dict *const *samples, const int64_t *indices,
                                  const char *const *paths, int64_t count) {
    tensor_sample_list list = {samples, indices, paths, count};
    if (!TENSOR_REQUIRE(samples && count > 0, TENSOR_ERROR_ARGUMENT, "a batch needs at least one sample") ||
        !tensor_check_same_names(&list))
        return NULL;
    const tensor_table *table = tensor_dict_table(samples[0]);
    tensor_dict *batch = tensor_dict_new();
    for (size_t position = 0; position < table->count; position++) {
        const char *name = table->entries[position].key;
        for (int64_t place = 0; place < tensor_dict_length(samples[0], name); place++)
            if (!tensor_dict_append(batch, name, tensor_stack_named(&list, name, place))) return NULL;
    }
    return batch;
}

tensor_dict *tensor_default_collate(tensor_dict *const *samples, int64_t count) {
    return TENSOR_CALL_AS(tensor_dict, tensor_stack_samples(samples, NULL, NULL, count));
}

/* ---- Indices ---- */

tensor_t *tensor_index_vector(const tensor_t *indices) {
    if (!tensor_valid(indices)) return NULL;
    const tensor_array *array = tensor_array_of(indices);
    if (array->dtype & (TENSOR_FLOATS | TENSOR_BOOL))
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE, "the indices must be integers, not %s",
                           tensor_dtype_text(indices));
    if (array->shape.count != 1)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the indices must be a vector, but have shape %s",
                           tensor_shape_text(indices));
    return tensor_copy_(tensor_empty(array->shape, TENSOR_INT64 | TENSOR_CPU), indices);
}

bool tensor_wrap_sample_index(int64_t *index, int64_t length) {
    if (*index < -length || *index >= length)
        return TENSOR_REFUSE(TENSOR_ERROR_INDEX,
                             "index %" PRId64 " is out of range for a dataset of %" PRId64 " samples", *index,
                             length);
    if (*index < 0) *index += length;
    return true;
}

tensor_t *tensor_wrap_sample_indices(tensor_t *indices, int64_t length) {
    if (!indices) return NULL;
    int64_t *each = tensor_indices_in(indices);
    for (int64_t i = 0, count = tensor_body_of(indices)->numel; i < count; i++)
        if (!tensor_wrap_sample_index(&each[i], length)) return NULL;
    return indices;
}
