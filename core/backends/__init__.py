"""What answers. Nothing outside this package knows one provider from another."""

from .base import Backend, Choice, Estimate, Ignored, Request
from .choose import BACKENDS, backend_for, preview_backend

__all__ = [
    "BACKENDS",
    "Backend",
    "Choice",
    "Estimate",
    "Ignored",
    "Request",
    "backend_for",
    "preview_backend",
]
