"""The proposal network. src/kernel/network.rs lists the same layers for the engine."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from channels import CHANNELS

WIDTHS = {2: [16, 32, 48, 64, 96], 3: [16, 32, 48, 80]}  # channels at each level


class UNet(nn.Module):
    """Down by strided convolutions; up by repeating cells and adding the skipped level."""

    def __init__(self, dims: int) -> None:
        super().__init__()
        convolution = nn.Conv3d if dims == 3 else nn.Conv2d
        norm = nn.BatchNorm3d if dims == 3 else nn.BatchNorm2d

        def layer(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Sequential:
            return nn.Sequential(
                convolution(inputs, outputs, size, stride, padding=size // 2, bias=False),
                norm(outputs),
                nn.ReLU(),
            )

        widths = WIDTHS[dims]
        self.first = layer(CHANNELS, widths[0])
        self.down = nn.ModuleList(
            nn.Sequential(layer(narrow, wide, stride=2), layer(wide, wide))
            for narrow, wide in pairwise(widths)
        )
        self.middle = layer(widths[-1], widths[-1])
        self.thin = nn.ModuleList(layer(wide, narrow, size=1) for narrow, wide in pairwise(widths))
        self.up = nn.ModuleList(layer(width, width) for width in widths[:-1])
        self.last = convolution(widths[0], 1, 1)

    def forward(self, channels: Tensor) -> Tensor:
        """For each cell, the logit of its being in the object."""
        levels = [self.first(channels)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        features = features + self.middle(features)
        for thin, up in zip(reversed(self.thin), reversed(self.up), strict=True):
            features = up(levels.pop() + functional.interpolate(thin(features), scale_factor=2.0))
        logits: Tensor = self.last(features)
        return logits
