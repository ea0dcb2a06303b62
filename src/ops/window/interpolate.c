/* Interpolation: each mode is a way to fill the table of an axis. */
#include "ops/api/pooling.h"
#include "ops/autocast.h"
#include "ops/window/resample.h"

#define TENSOR_MAX_RESIZED_AXES 3

typedef struct {
    int64_t size, count; /* before and after */
    double step;         /* old elements for each new one */
    bool has_factor;     /* `step` is not size / count, but follows from the user's factor */
} tensor_resized_axis;

/* PyTorch works out the position in float32, and which element is the nearest can hang on that. */
static bool tensor_nearest_table(tensor_tap_table *table, const tensor_resized_axis *axis, bool exact) {
    if (!tensor_new_tap_table(table, 1, axis->count)) return false;
    float step = axis->has_factor ? (float)axis->step : (float)axis->size / (float)axis->count;
    for (int64_t i = 0; i < axis->count; i++) {
        float position = (float)(((double)i + (exact ? 0.5 : 0)) * (double)step);
        table->indices[i] = tensor_lesser((int64_t)position, axis->size - 1);
    }
    return true;
}

/* A triangle, or Keys' cubic with the slope `slope` at a distance of 1. */
static double tensor_filter_at(double distance, bool cubic, double slope) {
    double x = fabs(distance);
    if (!cubic) return x < 1 ? 1 - x : 0;
    if (x < 1) return ((slope + 2) * x - (slope + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * slope : 0;
}

/* Past its ends, the input repeats its first and last elements. */
static bool tensor_blend_table(tensor_tap_table *table, const tensor_resized_axis *axis, bool cubic,
                               bool align_corners) {
    if (!tensor_new_tap_table(table, cubic ? 4 : 2, axis->count)) return false;
    for (int64_t i = 0; i < axis->count; i++) {
        double position = align_corners ? axis->step * (double)i : axis->step * ((double)i + 0.5) - 0.5;
        if (!cubic) position = axis->size == axis->count ? (double)i : fmax(position, 0);
        int64_t first = (int64_t)floor(position) - cubic;
        for (int64_t tap = 0; tap < table->taps; tap++) {
            table->indices[tap * axis->count + i] =
                tensor_lesser(tensor_greater(first + tap, 0), axis->size - 1);
            table->weights[tap * axis->count + i] =
                tensor_filter_at((double)(first + tap) - position, cubic, -0.75);
        }
    }
    return true;
}

/* Where it shrinks, the filter is stretched over all the elements that a new one replaces. */
static bool tensor_antialias_table(tensor_tap_table *table, const tensor_resized_axis *axis, bool cubic) {
    double stretch = fmax(axis->step, 1), support = (cubic ? 2 : 1) * stretch;
    if (!tensor_new_tap_table(table, (int64_t)fmin(ceil(2 * support) + 1, (double)axis->size), axis->count))
        return false;
    for (int64_t i = 0; i < axis->count; i++) {
        double centre = axis->step * ((double)i + 0.5), total = 0;
        int64_t first = (int64_t)fmax(centre - support + 0.5, 0);
        int64_t end = (int64_t)fmin(centre + support + 0.5, (double)axis->size);
        for (int64_t tap = 0; tap < table->taps; tap++) {
            double distance = ((double)(first + tap) + 0.5 - centre) / stretch;
            table->indices[tap * axis->count + i] = tensor_lesser(first + tap, end - 1);
            total += table->weights[tap * axis->count + i] =
                first + tap < end ? tensor_filter_at(distance, cubic, -0.5) : 0;
        }
        for (int64_t tap = 0; tap < table->taps && total != 0; tap++)
            table->weights[tap * axis->count + i] /= total;
    }
    return true;
}

/* PyTorch blends uint8 with 16-bit fixed-point weights, one for each element. With those, sums are exact. */
static void tensor_quantise_table(tensor_tap_table *table) {
    const int64_t entries = table->taps * table->count, most_bits = 22;
    double greatest = 0;
    for (int64_t at = entries - 1; at >= 0; at--) {
        if (at >= table->count && table->indices[at] == table->indices[at - table->count]) {
            table->weights[at - table->count] += table->weights[at];
            table->weights[at] = 0;
        }
        greatest = fmax(greatest, table->weights[at]);
    }
    double unit = 1;
    for (int bits = 0; bits < most_bits && round(greatest * unit * 2) <= INT16_MAX; bits++)
        unit *= 2;
    for (int64_t at = 0; at < entries; at++)
        table->weights[at] = round(table->weights[at] * unit) / unit;
}

static bool tensor_is_nearest(tensor_interpolate_mode mode) {
    return mode == TENSOR_INTERPOLATE_NEAREST || mode == TENSOR_INTERPOLATE_NEAREST_EXACT;
}

static bool tensor_interpolation_table(tensor_tap_table *table, const tensor_resized_axis *axis,
                                       const tensor_interpolate_options *options, tensor_dtype dtype) {
    if (options->mode == TENSOR_INTERPOLATE_AREA)
        return tensor_adaptive_table(table, axis->size, axis->count);
    if (tensor_is_nearest(options->mode))
        return tensor_nearest_table(table, axis, options->mode == TENSOR_INTERPOLATE_NEAREST_EXACT);
    bool cubic = options->mode == TENSOR_INTERPOLATE_BICUBIC;
    bool is_made = options->antialias ? tensor_antialias_table(table, axis, cubic)
                                      : tensor_blend_table(table, axis, cubic, options->align_corners);
    if (is_made && dtype == TENSOR_UINT8) tensor_quantise_table(table);
    return is_made;
}

static bool tensor_check_interpolation_mode(const tensor_t *input,
                                            const tensor_interpolate_options *options) {
    static const int axes_of_mode[] = {0, 0, 1, 2, 3, 2, 0}; /* 0 for any */
    static const char *const linear_modes[] = {"LINEAR", "BILINEAR", "TRILINEAR"};
    if ((unsigned)options->mode > TENSOR_INTERPOLATE_AREA)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "%d is no mode: give one such as TENSOR_INTERPOLATE_NEAREST",
                             (int)options->mode);
    int axes = tensor_dim(input) - 2, needed = axes_of_mode[options->mode];
    if (needed != 0 && needed != axes)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "this mode resizes %d of the axes after [batch, channels], but the input is %s: "
                             "use TENSOR_INTERPOLATE_%s",
                             needed, tensor_shape_text(input), linear_modes[axes - 1]);
    return TENSOR_REQUIRE(needed != 0 || !options->align_corners, TENSOR_ERROR_ARGUMENT,
                          "only the linear and cubic modes can align corners") &&
           TENSOR_REQUIRE(needed == 2 || !options->antialias, TENSOR_ERROR_ARGUMENT,
                          "only the bilinear and bicubic modes can antialias") &&
           (tensor_is_nearest(options->mode) ||
            tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_FLOATS | (needed == 2 ? TENSOR_UINT8 : 0),
                                  "the input"));
}

/* The sizes that the factors give. */
static bool tensor_scaled_sizes(tensor_dims *sizes, double *factors, const tensor_t *input,
                                const double *given) {
    int axes = tensor_dim(input) - 2;
    bool is_shared = given[1] == 0 && given[2] == 0;
    sizes->count = axes;
    for (int axis = 0; axis < TENSOR_MAX_RESIZED_AXES; axis++) {
        if (!is_shared && (given[axis] != 0) != (axis < axes))
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                                 "give one factor, or one for each axis after the channels of %s",
                                 tensor_shape_text(input));
        if (axis >= axes) continue;
        factors[axis] = given[is_shared ? 0 : axis];
        double size = floor((double)tensor_size(input, 2 + axis) * factors[axis]);
        if (!(size >= 1 && size <= INT32_MAX))
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "a factor of %g gives axis %d of %s a size of %g",
                                 factors[axis], 2 + axis, tensor_shape_text(input), size);
        sizes->at[axis] = (int64_t)size;
    }
    return true;
}

static tensor_t *tensor_resize(const tensor_t *input, const tensor_interpolate_options *options) {
    if (!tensor_valid(input)) return NULL;
    bool has_factor = options && options->scale_factor[0] != 0;
    if (!options || has_factor == (options->size.count != 0))
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "give either a size or a scale_factor");
    int axes = tensor_dim(input) - 2;
    bool has_elements = axes >= 1 && axes <= TENSOR_MAX_RESIZED_AXES;
    for (int axis = 1; has_elements && axis < tensor_dim(input); axis++)
        has_elements = tensor_size(input, axis) > 0;
    if (!has_elements)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the input is %s, but must be [batch, channels] and one to three more axes, and "
                           "only its batch may be empty",
                           tensor_shape_text(input));
    tensor_dims sizes = options->size;
    double factors[TENSOR_MAX_RESIZED_AXES] = {0, 0, 0};
    if (!tensor_check_interpolation_mode(input, options) ||
        !(has_factor ? tensor_scaled_sizes(&sizes, factors, input, options->scale_factor)
                     : tensor_spread_setting(&sizes, axes, "the size", 1, INT32_MAX)))
        return NULL;

    tensor_tap_table tables[TENSOR_MAX_RESIZED_AXES];
    for (int i = 0; i < axes; i++) {
        tensor_resized_axis axis = {tensor_size(input, 2 + i), sizes.at[i], 0,
                                    has_factor && !options->recompute_scale_factor};
        axis.step = axis.has_factor ? 1 / factors[i] : (double)axis.size / (double)axis.count;
        if (options->align_corners)
            axis.step = axis.count == 1 ? 0 : (double)(axis.size - 1) / (double)(axis.count - 1);
        if (!tensor_interpolation_table(&tables[i], &axis, options, tensor_dtype_of(input))) return NULL;
    }
    return tensor_resample(input, tables,
                           tensor_is_nearest(options->mode) ? TENSOR_RESAMPLE_PICK : TENSOR_RESAMPLE_BLEND);
}

tensor_t *tensor_interpolate(const tensor_t *input, const tensor_interpolate_options *options) {
    /* That mode is a pooling, which autocast leaves alone. */
    bool pools = options && options->mode == TENSOR_INTERPOLATE_AREA;
    return TENSOR_CALL(tensor_resize(pools ? input : tensor_raised(input), options));
}
