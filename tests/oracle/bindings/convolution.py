"""Convolution, pooling and normalisation."""
