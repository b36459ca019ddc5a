"""One image in, many plausible images out."""

from typing import TYPE_CHECKING, Any

from plural_jax.errors import InputError

if TYPE_CHECKING:
    from plural_jax.inference.loading import load

__version__ = "0.1.0"
__all__ = ["InputError", "load"]


def __getattr__(name: str) -> Any:
    # Importing JAX takes a second, which `plural-jax --help` should not pay.
    if name == "load":
        from plural_jax.inference.loading import load

        return load
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
