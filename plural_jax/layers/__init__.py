"""Convolutions, normalisation and resizing: the only home of speed rewrites."""
