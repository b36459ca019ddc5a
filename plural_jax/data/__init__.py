"""Image files, masks and the input pipeline. Nothing here imports JAX."""
