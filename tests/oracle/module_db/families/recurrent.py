"""Recurrent layers and cells."""

import functools

from calls import plain, require

from module_db.binding import bind, make


def _layer(stem: str, input_size, hidden_size, num_layers=1, device=None, dtype=None, **given):
    """PyTorch's constructors take *args, so they have no signature to go by."""
    require(num_layers != 0, "num_layers=0, which stands for the default")
    sizes = {"input_size": input_size, "hidden_size": hidden_size, "num_layers": num_layers}
    return make(stem, sizes | given, {})


def _with_state(name: str):
    return lambda module, input, hx=None: getattr(plain, f"nn_{name}_forward")(module, input, hx)


def _with_two_states(name: str):
    return lambda module, input, hx=(None, None): getattr(plain, f"nn_{name}_forward")(module, input, *hx)


bind("RNN", construct=functools.partial(_layer, "nn_rnn"), forward=_with_state("rnn"))
bind("GRU", construct=functools.partial(_layer, "nn_gru"), forward=_with_state("gru"))
bind("LSTM", construct=functools.partial(_layer, "nn_lstm"), forward=_with_two_states("lstm"))
bind("RNNCell", forward=_with_state("rnn_cell"))
bind("GRUCell", forward=_with_state("gru_cell"))
bind("LSTMCell", forward=_with_two_states("lstm_cell"))
