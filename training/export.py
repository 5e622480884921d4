#!/usr/bin/env python3
"""Writes a checkpoint as the weights that the engine compiles in, and as what its tests expect."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from channels import SIDE, spot, views
from network import UNet

ROOT = Path(__file__).resolve().parents[1]
BLOCK = 16  # output channels that the kernels compute together
CORE_RIM = 0.4  # the share of its radius over which the engine fades a core out
EXPECTED_EVERY = 37  # cells


def folded(layer: nn.Module) -> Tensor:
    """A convolution with its batch norm: for each block, the biases, then [tap, input, output]."""
    convolution, norm, _ = layer.children()
    scale = norm.weight / (norm.running_var + norm.eps).sqrt()
    bias = norm.bias - scale * norm.running_mean
    by_tap = (convolution.weight.flatten(2) * scale[:, None, None]).transpose(1, 2).flatten(1)
    by_output = torch.cat([bias[:, None], by_tap], 1)
    return by_output.unflatten(0, (-1, BLOCK)).transpose(1, 2).flatten()


def flat_weights(network: UNet) -> Tensor:
    """The layers in the order in which they run."""
    layers: list[nn.Module] = [network.first]
    for down in network.down:
        layers += down.children()
    layers.append(network.middle)
    for thin, up in zip(reversed(network.thin), reversed(network.up), strict=True):
        layers += [thin, up]
    return torch.cat([*map(folded, layers), network.last.weight.flatten(), network.last.bias])


def example_channels(dims: int) -> Tensor:
    """The look of tests/kernels/network.rs, which has something in every channel."""
    side = SIDE[dims]
    cells = torch.stack(torch.meshgrid(*[torch.arange(side)] * dims, indexing="ij")).flip(0).float()
    x, y = cells[:2]
    z = cells[2] if dims == 3 else torch.zeros_like(x)

    def distance_from(*point: float) -> Tensor:
        """In cells, from a point whose x, y and z are shares of the side."""
        offsets = cells - side * torch.tensor(point[:dims]).view(-1, *[1] * dims)
        return offsets.square().sum(0).sqrt()

    # A bright ball on waves, in an image that begins at the crop's third row.
    seen, image_y = y >= 2, y.clamp(min=2)
    off_z = z - 0.45 * side if dims == 3 else z
    from_centre = ((x - 0.5 * side) ** 2 + (image_y - 0.4 * side) ** 2 + off_z**2).sqrt()
    waves = 0.2 * (0.9 * x + 1.3 * image_y + 0.7 * z).sin()
    image = (0.3 * side - from_centre).clamp(0, 1) + waves

    in_box = (x > 0.2 * side) & (x < 0.8 * side) & (y > 0.1 * side) & (y < 0.7 * side)
    box = in_box * (1.25 - off_z.abs()).clamp(0, 1)
    mask = (0.25 * side - distance_from(0.55, 0.4, 0.45)).clamp(0, 1) * seen
    from_seed, radius = distance_from(0.5, 0.4, 0.45), 0.11 * side
    ball = (0.5 + radius - from_seed).clamp(0, 1)
    inside, outside = spot(from_seed), spot(distance_from(0.7, 0.5, 0.5))

    core = torch.maximum((0.5 + (1 - from_seed / radius) / CORE_RIM).clamp(0, 1), mask) * seen
    drawn = torch.stack([~seen, box, mask, ball, inside, outside])
    return torch.cat([views(image[None, None], core[None, None] + 1e-6), drawn[None]], 1)


def export(checkpoint: Path) -> None:
    state = load_file(checkpoint)
    dims = state["last.weight"].ndim - 2
    network = UNet(dims).eval().requires_grad_(False)
    network.load_state_dict(state)
    weights = flat_weights(network).half().numpy().astype("<f2")
    weights.tofile(ROOT / f"src/kernel/weights/{dims}d.f16")
    logits = network(example_channels(dims)).flatten()[::EXPECTED_EVERY].tolist()
    text = " ".join(f"{logit:.3f}" for logit in logits)
    (ROOT / f"tests/kernels/logits_{dims}d.txt").write_text(text + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="a .safetensors file from train.py")
    export(parser.parse_args().checkpoint)


if __name__ == "__main__":
    main()
