/* The geometry of windows and boxes. */
#include "core/windows.h"

static int64_t tensor_even_side(int64_t size, int64_t most) {
    return tensor_divide_up(size, tensor_divide_up(size, tensor_greater(most, 1)));
}

tensor_boxes tensor_cut_image(const tensor_array *image, int64_t positions) {
    int64_t samples = image->shape.at[0], rows = image->shape.at[2], columns = image->shape.at[3];
    tensor_boxes boxes = {{{0, samples}, {0, rows}, {0, columns}},
                          {{0, tensor_even_side(samples, positions / columns / rows)},
                           {0, tensor_even_side(rows, positions / columns)},
                           {0, tensor_even_side(columns, positions)}},
                          0};
    boxes.count = tensor_divide_up(samples, boxes.largest.samples.count) *
                  tensor_divide_up(rows, boxes.largest.rows.count) *
                  tensor_divide_up(columns, boxes.largest.columns.count);
    return boxes;
}

/* Takes the last digit of a box's number. */
static tensor_span tensor_cut_at(tensor_span whole, tensor_span largest, int64_t *number) {
    int64_t cuts = tensor_divide_up(whole.count, largest.count), first = *number % cuts * largest.count;
    *number /= cuts;
    return tensor_span_of(first, tensor_lesser(largest.count, whole.count - first));
}

tensor_box tensor_box_at(const tensor_boxes *boxes, int64_t number) {
    tensor_box box;
    box.columns = tensor_cut_at(boxes->whole.columns, boxes->largest.columns, &number);
    box.rows = tensor_cut_at(boxes->whole.rows, boxes->largest.rows, &number);
    box.samples = tensor_cut_at(boxes->whole.samples, boxes->largest.samples, &number);
    return box;
}

static tensor_span tensor_span_reach(tensor_span span, const tensor_window_axis *axis) {
    int64_t first = tensor_tap_position(axis, span.first, 0);
    return tensor_span_of(first, tensor_tap_position(axis, span.first + span.count - 1, axis->kernel - 1) +
                                     1 - first);
}

tensor_box tensor_box_reach(const tensor_box *box, const tensor_windows *windows) {
    tensor_box reach = {box->samples, tensor_span_reach(box->rows, &windows->rows),
                        tensor_span_reach(box->columns, &windows->columns)};
    return reach;
}

/* The steps i from 0 to count - 1 for which start + i * step is from 0 to size - 1. */
static tensor_span tensor_steps_inside(int64_t start, int64_t step, int64_t count, int64_t size) {
    int64_t first = tensor_divide_up(tensor_greater(-start, 0), step);
    int64_t end = tensor_lesser(tensor_divide_up(tensor_greater(size - start, 0), step), count);
    return tensor_span_of(first, tensor_greater(end - first, 0));
}

static tensor_span tensor_span_inside(tensor_span span, int64_t size) {
    return tensor_span_of(tensor_greater(span.first, 0),
                          tensor_steps_inside(span.first, 1, span.count, size).count);
}

tensor_box tensor_box_inside(const tensor_box *reach, const tensor_windows *windows) {
    tensor_box inside = {reach->samples, tensor_span_inside(reach->rows, windows->rows.size),
                         tensor_span_inside(reach->columns, windows->columns.size)};
    return inside;
}

tensor_span tensor_windows_inside(const tensor_window_axis *axis, int64_t tap) {
    return tensor_steps_inside(tensor_tap_position(axis, 0, tap), axis->stride, axis->count, axis->size);
}

tensor_span tensor_taps_inside(const tensor_window_axis *axis, int64_t window) {
    return tensor_steps_inside(tensor_tap_position(axis, window, 0), axis->dilation, axis->kernel,
                               axis->size);
}

tensor_array tensor_image_part(const tensor_array *image, const tensor_box *box, tensor_span channels) {
    const tensor_span spans[4] = {box->samples, channels, box->rows, box->columns};
    tensor_array part = *image;
    for (int axis = 0; axis < 4; axis++) {
        tensor_array_advance(&part, axis, spans[axis].first);
        part.shape.at[axis] = spans[axis].count;
    }
    return part;
}
