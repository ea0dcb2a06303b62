/* Windows that slide over images of [samples, channels, rows, columns], and the boxes into which work on them
 * is cut. A sequence is an image of one row. */
#ifndef TENSOR_CORE_WINDOWS_H
#define TENSOR_CORE_WINDOWS_H

#include "core/array.h"

/* Tap t of window w lies at w * stride + t * dilation - padding. What is not from 0 to size - 1 is padding,
 * so the two ends may have different amounts of it, and `padding` may be negative. */
typedef struct {
    int64_t size, count; /* of the input, and of windows */
    int64_t kernel, stride, dilation, padding;
} tensor_window_axis;

typedef struct {
    tensor_window_axis rows, columns;
} tensor_windows;

TENSOR_INLINE int64_t tensor_tap_position(const tensor_window_axis *axis, int64_t window, int64_t tap) {
    return window * axis->stride + tap * axis->dilation - axis->padding;
}

TENSOR_INLINE int64_t tensor_window_taps(const tensor_windows *windows) {
    return windows->rows.kernel * windows->columns.kernel;
}

typedef struct {
    int64_t first, count;
} tensor_span;

/* A part of an image, with whichever channels. */
typedef struct {
    tensor_span samples, rows, columns;
} tensor_box;

TENSOR_INLINE tensor_span tensor_span_of(int64_t first, int64_t count) {
    tensor_span span = {first, count};
    return span;
}

TENSOR_INLINE int64_t tensor_box_positions(const tensor_box *box) {
    return box->samples.count * box->rows.count * box->columns.count;
}

typedef struct {
    tensor_box whole, largest;
    int64_t count;
} tensor_boxes;

/* Cuts an image that is not empty into even boxes of at most `positions`, and at least one: whole samples if
 * they fit, or else whole rows if they do. */
TENSOR_PRIVATE tensor_boxes tensor_cut_image(const tensor_array *image, int64_t positions);
TENSOR_PRIVATE tensor_box tensor_box_at(const tensor_boxes *boxes, int64_t number);
/* What a box of windows covers of their input and its padding. */
TENSOR_PRIVATE tensor_box tensor_box_reach(const tensor_box *box, const tensor_windows *windows);
/* The same without the padding, which may leave no positions. */
TENSOR_PRIVATE tensor_box tensor_box_inside(const tensor_box *reach, const tensor_windows *windows);
TENSOR_PRIVATE tensor_array tensor_image_part(const tensor_array *image, const tensor_box *box,
                                              tensor_span channels);
/* The windows whose tap `tap` is not padding. */
TENSOR_PRIVATE tensor_span tensor_windows_inside(const tensor_window_axis *axis, int64_t tap);
/* The taps of one window that are not padding. */
TENSOR_PRIVATE tensor_span tensor_taps_inside(const tensor_window_axis *axis, int64_t window);

#endif
