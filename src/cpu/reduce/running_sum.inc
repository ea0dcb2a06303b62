/* Running sums, straight from one array of tensor_summed to another. They are kept in tensor_running, and
 * TENSOR_SUMMER is the name of this instance. */

static void TENSOR_SUMMER(void *context, char *const *data, const int64_t *strides, int64_t count) {
    const tensor_lines *lines = &((const tensor_scan_task *)context)->lines;
    const int64_t size = sizeof(tensor_summed), length = lines->length;
    const int64_t from_step = lines->steps[0] / size, to_step = lines->steps[1] / size;
    for (int64_t line = 0; line < count;) {
        const tensor_summed *from = (const tensor_summed *)(data[0] + line * strides[0]);
        tensor_summed *to = (tensor_summed *)(data[1] + line * strides[1]);
        const int64_t width = tensor_lesser(count - line, TENSOR_SUMMED_LINES) & -TENSOR_SUMMED_CHUNK;
        if (width > 0 && strides[0] == size && strides[1] == size) {
            tensor_running totals[TENSOR_SUMMED_LINES];
            memset(totals, 0, (size_t)width * sizeof *totals);
            for (int64_t row = 0; row < length; row++) {
                TENSOR_INDEPENDENT
                for (int64_t i = 0; i < width; i++)
                    to[row * to_step + i] = (tensor_summed)(totals[i] += from[row * from_step + i]);
            }
            line += width;
        } else {
            tensor_running total = 0;
            for (int64_t i = 0; i < length; i++)
                to[i * to_step] = (tensor_summed)(total += from[i * from_step]);
            line++;
        }
    }
}

#undef tensor_summed
#undef tensor_running
#undef TENSOR_SUMMER
