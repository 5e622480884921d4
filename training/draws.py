"""Random numbers and fields for a whole batch at once."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from channels import SIDE


@dataclass(frozen=True)
class Draws:
    """Every draw has its own values for each of `count` samples, and broadcasts over cells.

    Samples cannot branch apart, so a feature that only some have is computed for all, and then
    multiplied or blended by a `chance`.
    """

    count: int
    dims: int
    device: str

    def uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return torch.rand(self._shape(channels), device=self.device) * (high - low) + low

    def log_uniform(self, low: float, high: float, channels: int = 1) -> Tensor:
        return self.uniform(math.log(low), math.log(high), channels).exp()

    def normal(self, channels: int = 1) -> Tensor:
        return torch.randn(self._shape(channels), device=self.device)

    def chance(self, share: float, channels: int = 1) -> Tensor:
        """1 for this share of the samples, and 0 for the others."""
        return (self.uniform(0, 1, channels) < share).float()

    def sign(self, channels: int = 1) -> Tensor:
        return self.chance(0.5, channels) * 2 - 1

    def direction(self) -> Tensor:
        return functional.normalize(self.normal(self.dims), dim=1)

    def origin(self) -> Tensor:
        """Zeros. They use up a draw, and without that a seed would give other crops."""
        return torch.zeros_like(self.normal(self.dims))

    def noise(self, knots: int, channels: int = 1, side: int | None = None) -> Tensor:
        """A smooth field of about unit spread, from `knots` random values along each axis."""
        field = torch.randn(self._shape(channels, knots), device=self.device)
        cells = torch.linspace(0, knots - 1, side or SIDE[self.dims], device=self.device)
        apart = cells[:, None] - torch.arange(knots, device=self.device)
        weights = functional.normalize((-1.2 * apart**2).exp(), dim=1)
        for _ in range(self.dims):
            field = (field @ weights.T).movedim(-1, 2)
        return field

    def _shape(self, channels: int, side: int = 1) -> tuple[int, ...]:
        return (self.count, channels, *[side] * self.dims)
