"""Normalisation and dropout."""

from binding import derive

derive("F.batch_norm", weight=None, bias=None, training=False, momentum=0.1, eps=1e-5)
derive(
    "F.instance_norm",
    running_mean=None,
    running_var=None,
    weight=None,
    bias=None,
    use_input_stats=True,
    momentum=0.1,
    eps=1e-5,
)
derive("F.layer_norm F.group_norm", weight=None, bias=None, eps=1e-5)
derive("F.rms_norm", weight=None, eps=-1)
derive("F.dropout F.dropout2d", p=0.5, training=True, seeded=True)
