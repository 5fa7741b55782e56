"""How often answers match labels. A measure that is undefined is None, never 0."""

import math

_Z = 1.959963984540054  # 95%


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def wilson(right: int, total: int) -> tuple[float, float] | None:
    """The 95% interval for a share, which stays honest for few states and near 0 or 1."""
    if not total:
        return None
    centre = right + _Z**2 / 2
    spread = _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    low, high = ((centre + sign * spread) / (total + _Z**2) for sign in (-1, 1))
    return (low if right else 0.0), (high if right < total else 1.0)
