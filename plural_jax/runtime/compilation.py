"""Keeps compiled programs on disk, so that only a first run waits for the compiler."""

import os


def enable_cache() -> None:
    """Turns on JAX's persistent cache, in JAX_COMPILATION_CACHE_DIR or the user's cache folder."""
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None:
        root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        jax.config.update("jax_compilation_cache_dir", os.path.join(root, "plural-jax", "compiled"))
    # JAX's own threshold of a second leaves out programs that add up to most of a short command.
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
