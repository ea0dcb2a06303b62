/* Reading, collating and pinning a batch, in surroundings that are the same on every thread. */
#include "data/batch.h"

#include "autograd/api/mode.h"
#include "ops/api/autocast.h"
#include "ops/api/copy.h"
#include "ops/side_stream.h"

typedef struct {
    const tensor_epoch *epoch;
    int64_t number, count;
    int64_t *indices;
    int64_t culprit;
    tensor_side_stream stream;
} tensor_batch_job;

/* A callback starts with random numbers of its own, and without the errors that an earlier one got over. */
static void tensor_prepare_callback(tensor_batch_job *job, uint64_t branch) {
    tensor_rekey_side_stream(&job->stream, tensor_derive_key(job->epoch->key, branch));
    tensor_clear_error();
}

static tensor_dict *tensor_collate_by_default(const tensor_batch_job *job, tensor_dict *const *samples) {
    const char **paths = (const char **)tensor_scratch(job->count, sizeof *paths);
    if (!paths) return NULL;
    for (int64_t i = 0; i < job->count; i++)
        paths[i] = tensor_sample_path(job->epoch->dataset, job->indices[i]);
    return tensor_stack_samples(samples, job->indices, paths, job->count);
}

static tensor_dict *tensor_read_and_collate(tensor_batch_job *job) {
    const tensor_loader_options *options = &job->epoch->options;
    tensor_dict **samples = (tensor_dict **)tensor_scratch(job->count, sizeof *samples);
    if (!samples) return NULL;
    for (int64_t i = 0; i < job->count; i++) {
        if (TENSOR_ATOMIC_LOAD(&job->epoch->is_cancelled)) return NULL;
        job->culprit = job->indices[i];
        tensor_prepare_callback(job, (uint64_t)job->indices[i]);
        tensor_scope scope = tensor_scope_begin();
        samples[i] = tensor_read_sample(job->epoch->dataset, job->indices[i]);
        if (!tensor_scope_return(scope, samples[i])) return NULL;
    }
    job->culprit = -1;
    tensor_prepare_callback(job, ~(uint64_t)job->number); /* which no index equals */
    if (!options->collate) return tensor_collate_by_default(job, samples);

    /* A callback may return a dictionary that it keeps, or the same one twice, and collation may change it.
     */
    for (int64_t i = 0; i < job->count; i++) {
        samples[i] = tensor_change_each(samples[i], NULL, NULL);
        if (!samples[i]) return NULL;
    }
    tensor_callback callback = tensor_callback_begin();
    const tensor_dict *made = options->collate(samples, job->count, options->collate_user);
    tensor_dict *batch = (tensor_dict *)tensor_callback_end(callback, made, "the collate function");
    return batch && tensor_dict_count(batch) >= 0 ? batch : NULL;
}

static tensor_t *tensor_pin_if_on_host(const tensor_t *t, const void *unused) {
    (void)unused;
    return tensor_device_of(t) == TENSOR_CPU ? tensor_pin_memory(t) : tensor_same(t);
}

static tensor_dict *tensor_run_batch_job(tensor_batch_job *job) {
    const tensor_epoch *epoch = job->epoch;
    int64_t first = job->number * epoch->options.batch_size;
    job->count = tensor_lesser(epoch->options.batch_size, epoch->samples - first);
    job->indices = (int64_t *)tensor_scratch(job->count, sizeof(int64_t));
    if (!job->indices) return NULL;
    for (int64_t i = 0; i < job->count; i++)
        job->indices[i] = epoch->order ? epoch->order[first + i] : first + i;

    tensor_dict *batch = !epoch->options.collate && tensor_can_gather(epoch->dataset)
                             ? tensor_gather_samples(epoch->dataset, job->indices, job->count)
                             : tensor_read_and_collate(job);
    return batch && epoch->options.pin_memory ? tensor_change_each(batch, tensor_pin_if_on_host, NULL)
                                              : batch;
}

/* Trades the thread's pending error for `failure`. */
static void tensor_swap_failure(tensor_failure *failure) {
    tensor_thread *thread = &tensor_this_thread;
    if (failure->status == TENSOR_OK && thread->status == TENSOR_OK) return;
    tensor_failure given = *failure;
    failure->status = thread->status;
    memcpy(failure->message, thread->message, sizeof thread->message);
    thread->status = given.status;
    if (given.status != TENSOR_OK) memcpy(thread->message, given.message, sizeof thread->message);
}

void tensor_make_batch(const tensor_epoch *epoch, int64_t number, tensor_outcome *outcome) {
    tensor_batch_job job;
    job.epoch = epoch;
    job.number = number;
    job.culprit = -1;
    tensor_rekey_side_stream(&job.stream, epoch->key);

    outcome->failure.status = TENSOR_OK;
    tensor_swap_failure(&outcome->failure);
    tensor_side_stream *stream = tensor_use_side_stream(&job.stream);
    bool grad_enabled = tensor_set_grad_enabled(epoch->grad_enabled);
    tensor_dtype autocast = tensor_set_autocast(epoch->autocast);
    tensor_callback frame = tensor_callback_begin();

    outcome->batch = (tensor_dict *)tensor_hold(tensor_run_batch_job(&job));
    outcome->culprit = job.culprit;

    tensor_callback_end(frame, TENSOR_NONE, NULL);
    tensor_this_thread.error_count = frame.error_count;
    tensor_set_autocast(autocast);
    tensor_set_grad_enabled(grad_enabled);
    tensor_use_side_stream(stream);
    tensor_swap_failure(&outcome->failure);
}

tensor_dict *tensor_accept_batch(const tensor_epoch *epoch, int64_t number, const tensor_outcome *outcome) {
    if (outcome->batch) {
        tensor_dict *batch = (tensor_dict *)tensor_ref(outcome->batch);
        tensor_drop(outcome->batch);
        return batch;
    }
    tensor_status status = outcome->failure.status;
    const char *cause =
        status == TENSOR_OK ? "a callback failed and cleared its error" : outcome->failure.message;
    if (status == TENSOR_OK) status = TENSOR_ERROR_USER;
    const char *path = outcome->culprit < 0 ? NULL : tensor_sample_path(epoch->dataset, outcome->culprit);
    if (outcome->culprit < 0)
        tensor_raise(status, "batch %" PRId64 ": %s", number, cause);
    else if (path && !strstr(cause, path))
        tensor_raise(status, "sample %" PRId64 " (\"%s\"): %s", outcome->culprit, path, cause);
    else
        tensor_raise(status, "sample %" PRId64 ": %s", outcome->culprit, cause);
    return NULL;
}
