"""Launches in the manner of cuda.core."""

from __future__ import annotations

import operator
from dataclasses import dataclass

from . import _native

Dimensions = int | tuple[int, ...]


@dataclass(unsafe_hash=True)
class LaunchConfig:
    """The shape of a launch. With `cluster`, `grid` counts clusters. Dimensions become triples."""

    grid: Dimensions = 1
    cluster: Dimensions | None = None
    block: Dimensions = 1
    shmem_size: int = 0
    is_cooperative: bool = False

    def __post_init__(self) -> None:
        self.grid = _triple("grid", self.grid)
        self.block = _triple("block", self.block)
        if self.cluster is not None:
            self.cluster = _triple("cluster", self.cluster)
        self.shmem_size = self.shmem_size or 0


def launch(stream: object, config: LaunchConfig, kernel: _native.Kernel, *args: object) -> None:
    """Queues `kernel` on `stream`, and does not wait for it."""
    if not isinstance(config, LaunchConfig):
        raise TypeError(f"config is a LaunchConfig, not {type(config).__name__}")
    if not isinstance(kernel, _native.Kernel):
        raise TypeError(f"kernel is a Kernel from get_kernel, not {type(kernel).__name__}")
    grid = config.grid
    if config.cluster is not None:
        grid = tuple(map(operator.mul, _triple("grid", grid), _triple("cluster", config.cluster)))
    kernel._launch(
        grid,
        config.block,
        args,
        config.shmem_size,
        stream,
        config.cluster,
        bool(config.is_cooperative),
    )


def _triple(what: str, given: Dimensions) -> tuple[int, ...]:
    counts = tuple(map(operator.index, given if isinstance(given, (tuple, list)) else [given]))
    if not 1 <= len(counts) <= 3 or min(counts) < 1:
        raise ValueError(f"{what} must be one to three positive numbers, not {given!r}")
    return counts + (1,) * (3 - len(counts))
