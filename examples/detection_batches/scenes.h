/* A dataset for object detection, drawn at random so that it needs no files. */
#ifndef DETECTION_BATCHES_SCENES_H
#define DETECTION_BATCHES_SCENES_H

#include "tensor.h"

/* Bright rectangles on dark noise. A sample has "image", which is uint8 with shape [3, height, width], and
 * "boxes", with a row (left, top, right, bottom) for each of 0 to 5 rectangles. No two sizes need agree. */
tensor_dataset *scenes_new(int64_t length);

#endif
