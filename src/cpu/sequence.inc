/* Evenly spaced values, for one instruction set. The buffers hold whole groups. */

static void TENSOR_NAME(tensor_ramp_reals)(double *values, int64_t count, double origin, double step,
                                           int64_t first) {
    for (int64_t done = 0; done < count; done += TENSOR_SEQUENCE_GROUP) {
        double position = (double)(first + done);
        for (int i = 0; i < TENSOR_SEQUENCE_GROUP; i++)
            values[done + i] = origin + step * (position + i);
    }
}

static void TENSOR_NAME(tensor_ramp_integers)(uint64_t *values, int64_t count, uint64_t origin,
                                              uint64_t step) {
    uint64_t rises[TENSOR_SEQUENCE_GROUP];
    for (uint64_t i = 0; i < TENSOR_SEQUENCE_GROUP; i++)
        rises[i] = step * i;
    for (int64_t done = 0; done < count; done += TENSOR_SEQUENCE_GROUP) {
        for (int i = 0; i < TENSOR_SEQUENCE_GROUP; i++)
            values[done + i] = origin + rises[i];
        origin += step * TENSOR_SEQUENCE_GROUP;
    }
}
