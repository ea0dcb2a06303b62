/* Our side of `make bench-loader`. It prints the samples a second of shuffled epochs:
 *
 *     bench_loader tensors ROWS WIDTH uint8|float32 BATCH_SIZE WORKERS
 *     bench_loader folder PATH BATCH_SIZE WORKERS
 */
#include <stb/stb_image.h>

#include "../../examples/common/program.h"
#include "../../examples/common/progress.h"

#include <stdlib.h>
#include <string.h>

static const double least_seconds = 0.5;

static long number(const char *text) {
    return strtol(text, NULL, 10);
}

static tensor_dataset *random_rows(long rows, long width, const char *dtype) {
    tensor_dict *columns = tensor_dict_new();
    tensor_dict_set(columns, "x",
                    tensor_randint(0, 256, TENSOR_DIMS(rows, width),
                                   strcmp(dtype, "uint8") == 0 ? TENSOR_UINT8 : TENSOR_FLOAT32));
    tensor_dict_set(columns, "label", tensor_randint(0, 10, TENSOR_DIMS(rows), TENSOR_INT64));
    return tensor_dataset_from_tensors(columns);
}

static double samples_in_an_epoch(tensor_loader *loader) {
    int64_t samples = 0;
    for (tensor_dict *batch; tensor_loader_next(loader, &batch) == 1; tensor_release(batch)) {
        tensor_t *labels = tensor_dict_get(batch, "label");
        samples += tensor_size(labels, 0);
        tensor_release(labels);
    }
    return (double)samples;
}

int main(int argc, char **argv) {
    if (argc != 5 && argc != 7) return EXIT_MISUSE;
    tensor_scope program = tensor_scope_begin();
    tensor_dataset *dataset = argc == 7 ? random_rows(number(argv[2]), number(argv[3]), argv[4])
                                        : tensor_dataset_image_folder(argv[2], tensor_decode_stb, NULL);
    tensor_loader_options options = {
        .batch_size = number(argv[argc - 2]), .num_workers = (int)number(argv[argc - 1]), .shuffle = true};
    tensor_loader *loader = tensor_loader_new(dataset, &options);
    samples_in_an_epoch(loader);
    double samples = 0, start = seconds_now();
    while (seconds_now() - start < least_seconds && !tensor_error())
        samples += samples_in_an_epoch(loader);
    printf("%f\n", samples / (seconds_now() - start));
    tensor_scope_end(program);
    return exit_status("bench_loader");
}
