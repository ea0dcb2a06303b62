/* The LSTM's cell on vectors. It neither loads nor stores, so it serves any number of lanes. */

/* Activated, or the gradients of their sums. */
typedef struct {
    tensor_vector input, forget, candidate, output;
} TENSOR_NAME(tensor_lstm_gates);

TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_lstm_next_cell)(tensor_vector before, tensor_vector input,
                                                               tensor_vector forget,
                                                               tensor_vector candidate) {
    return forget * before + input * candidate;
}

/* `squashed` is tanh of the new cell. Replaces the gates by their gradients, and gives that of `before`. */
TENSOR_INLINE tensor_vector TENSOR_NAME(tensor_lstm_gradients)(TENSOR_NAME(tensor_lstm_gates) * gates,
                                                               tensor_vector before, tensor_vector squashed,
                                                               tensor_vector grad_output,
                                                               tensor_vector grad_cell) {
    const tensor_vector one = tensor_v_splat(1);
    const TENSOR_NAME(tensor_lstm_gates) gate = *gates;
    tensor_vector of_cell = grad_cell + grad_output * gate.output * (one - squashed * squashed);
    gates->input = of_cell * gate.candidate * gate.input * (one - gate.input);
    gates->forget = of_cell * before * gate.forget * (one - gate.forget);
    gates->candidate = of_cell * gate.input * (one - gate.candidate * gate.candidate);
    gates->output = grad_output * squashed * gate.output * (one - gate.output);
    return of_cell * gate.forget;
}
