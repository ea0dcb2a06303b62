"""Losses."""

from binding import derive

derive("F.mse_loss F.nll_loss F.cross_entropy", reduction="mean")
