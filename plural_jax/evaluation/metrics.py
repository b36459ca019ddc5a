"""The metrics' names, and what each needs. Light to import, for the command's help."""

from typing import NamedTuple

from plural_jax.errors import require, require_one_of


class Metric(NamedTuple):
    title: str
    aim: str  # what a better figure looks like
    decimals: int
    network: str | None = None
    needs_hole: bool = False


METRICS = {
    "l1": Metric("L1", "lower", 2),
    "psnr": Metric("PSNR", "higher", 2),
    "tv": Metric("TV", "lower", 2),
    "ssim": Metric("SSIM", "higher", 3),
    "gradient_ratio": Metric("Gradient ratio", "near 1", 2, needs_hole=True),
    "lpips": Metric("LPIPS", "lower", 4, "lpips"),
    "lpips_hole": Metric("LPIPS, hole", "lower", 4, "lpips", needs_hole=True),
    "is": Metric("IS", "higher", 2, "inception"),
    "fid": Metric("FID", "lower", 2, "inception"),
    "kid": Metric("KID", "lower", 4, "inception"),
    "diversity": Metric("Diversity", "higher", 4, "lpips"),
    "diversity_hole": Metric("Diversity, hole", "higher", 4, "lpips", needs_hole=True),
    "spread": Metric("Spread", "higher", 2, needs_hole=True),
}


def choose(asked: str, has_holes: bool) -> list[str]:
    """Returns the metrics in a comma-separated list. "all" skips those that cannot apply."""
    names = [name.strip().lower() for name in asked.split(",") if name.strip()]
    require(bool(names), "--metrics", asked, "a list of metrics")
    usable = [name for name, metric in METRICS.items() if has_holes or not metric.needs_hole]
    for name in names:
        field = "each of --metrics" if has_holes else "without holes, each of --metrics"
        require_one_of(field, name, [*usable, "all"])
    return [name for name in usable if name in names or "all" in names]
