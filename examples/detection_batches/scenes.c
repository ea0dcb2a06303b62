#include "scenes.h"

enum { SHORTEST_SIDE = 120, LONGEST_SIDE = 400, MOST_BOXES = 5, DARK = 120 };

/* In a loader, the default generator is the sample's own. */
static int64_t between(int64_t least, int64_t most) {
    return tensor_item_int(tensor_randint(least, most + 1, TENSOR_NO_DIMS, TENSOR_INT64));
}

static tensor_dict *draw_scene(int64_t index, void *user) {
    (void)index, (void)user;
    int64_t height = between(SHORTEST_SIDE, LONGEST_SIDE), width = between(SHORTEST_SIDE, LONGEST_SIDE);
    tensor_t *image = tensor_randint(0, DARK, TENSOR_DIMS(3, height, width), TENSOR_UINT8);
    int64_t count = between(0, MOST_BOXES), corners[MOST_BOXES][4];
    for (int64_t box = 0; box < count; box++) {
        int64_t rows = between(height / 6, height / 2), columns = between(width / 6, width / 2);
        int64_t top = between(0, height - rows), left = between(0, width - columns);
        tensor_copy_(tensor_narrow(tensor_narrow(image, 1, top, rows), 2, left, columns),
                     tensor_randint(DARK, 256, TENSOR_DIMS(3, 1, 1), TENSOR_UINT8));
        corners[box][0] = left;
        corners[box][1] = top;
        corners[box][2] = left + columns;
        corners[box][3] = top + rows;
    }
    tensor_dict *sample = tensor_dict_new();
    tensor_dict_set(sample, "image", image);
    tensor_dict_set(sample, "boxes",
                    tensor_float(tensor_from_data(corners, TENSOR_DIMS(count, 4), TENSOR_INT64)));
    return tensor_error() ? NULL : sample;
}

tensor_dataset *scenes_new(int64_t length) {
    return tensor_dataset_new(length, draw_scene, NULL, NULL);
}
