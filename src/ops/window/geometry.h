/* From the user's settings and inputs to windows over an image. `axes` is 1 for a 1d op and 2 for a 2d one.
 */
#ifndef TENSOR_OPS_WINDOW_GEOMETRY_H
#define TENSOR_OPS_WINDOW_GEOMETRY_H

#include "core/body.h"
#include "core/windows.h"
#include "ops/api/convolution.h"

/* Small enough that products of two settings cannot overflow. */
#define TENSOR_MAX_WINDOW_SETTING (1 << 24)

/* Checks that a setting has one number or `axes`, each from `least` to `most`, and gives it one for each
 * axis. */
TENSOR_PRIVATE bool tensor_spread_setting(tensor_dims *setting, int axes, const char *name, int64_t least,
                                          int64_t most);
/* Reads a setting into that of the rows and that of the columns. What it leaves out is `least`. */
TENSOR_PRIVATE bool tensor_read_setting(const tensor_dims *setting, int axes, const char *name, int64_t least,
                                        int64_t *rows, int64_t *columns);
/* Fills in all but the sizes and the counts. */
TENSOR_PRIVATE bool tensor_read_windows(tensor_windows *windows, int axes, const tensor_dims *kernel,
                                        const tensor_dims *stride, const tensor_dims *padding,
                                        const tensor_dims *dilation);
/* The same from a convolution's options, all of which but the groups it checks. */
TENSOR_PRIVATE bool tensor_read_conv_windows(tensor_windows *windows, int axes, const tensor_dims *kernel,
                                             const tensor_conv_options *options);
/* Fills in those, for an input with the same padding at both ends. Raises unless some window fits. */
TENSOR_PRIVATE bool tensor_count_windows(tensor_windows *windows, int axes, int64_t rows, int64_t columns,
                                         bool ceil_mode);

/* The elements from a window's first tap to its last. */
TENSOR_INLINE int64_t tensor_window_extent(const tensor_window_axis *axis) {
    return (axis->kernel - 1) * axis->dilation + 1;
}

/* Checks that `input` has channels and `axes` more, none of them empty, and views it as an image. */
TENSOR_PRIVATE tensor_t *tensor_as_image(const tensor_t *input, int axes);
/* Takes from a result the axes that tensor_as_image gave `input`. */
TENSOR_PRIVATE tensor_t *tensor_from_image(tensor_t *image, const tensor_t *input, int axes);

/* A box of an image with all its channels, without history. */
TENSOR_PRIVATE tensor_t *tensor_box_within(const tensor_t *image, const tensor_box *box);
/* The same, but its rows and its columns are a stride of the windows apart. */
TENSOR_PRIVATE tensor_t *tensor_strided_box_within(const tensor_t *image, const tensor_box *box,
                                                   const tensor_windows *windows);
/* The taps of a box of windows, as [samples, channels, kernel rows, kernel columns, rows, columns], without
 * history. It is a view of the image, or of a padded copy of its part. */
TENSOR_PRIVATE tensor_t *tensor_patches_of(const tensor_t *image, const tensor_windows *windows,
                                           const tensor_box *box);

#endif
