"""The architectures of the model θ."""

from argparse import Namespace
from typing import Any


def set_defaults(args: Namespace, **values: Any) -> None:
    """Sets those flags that the user has not."""
    for name, value in values.items():
        setattr(args, name, getattr(args, name, value))


def both_sides(**values: Any) -> dict[str, Any]:
    return {f"{side}_{name}": value for side in ("encoder", "decoder") for name, value in values.items()}
