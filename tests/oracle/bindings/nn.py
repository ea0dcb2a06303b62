"""Layers as functions."""

from binding import derive

derive("F.batch_norm", weight=None, bias=None, training=False, momentum=0.1, eps=1e-5)
derive("F.dropout", p=0.5, training=True, seeded=True)
