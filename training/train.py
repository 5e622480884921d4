#!/usr/bin/env python3
"""Trains the proposal network for a given time, and writes a checkpoint."""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn import functional

from batches import Batch, draw_batch, shuffled_together
from channels import VIEWS
from network import UNet
from real import SceneLibrary

GPU_BATCH_SIZE = {2: 128, 3: 48}
GPU_BATCHES_AT_ONCE = 16  # making crops takes many small kernels, so many are made together
CPU_BATCH_SIZE = 16
REAL_GROUND_SHARE = {2: 0.2, 3: 0.22}
REAL_OBJECT_SHARE = {2: 0.25, 3: 0.5}
WARM_UP_SHARE = 0.02


@dataclass(frozen=True)
class Schedule:
    """A learning rate that warms up, and then moves linearly with the time spent."""

    seconds: float
    first_rate: float
    last_rate: float

    def rate(self, progress: float) -> float:
        warmth = min(progress / WARM_UP_SHARE + 0.02, 1)
        return warmth * (self.first_rate + (self.last_rate - self.first_rate) * progress)


def as_cuda_graph(step: Callable[[], None]) -> Callable[[], None]:
    """Records a step, since launching its kernels one by one takes longer than running them."""
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):  # allocations and cuDNN's search must be over before the recording
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Callable[[], None] = graph.replay
    return replay


class Learner:
    """Takes the optimiser's steps. Its tensors change only in place, as a CUDA graph needs."""

    def __init__(self, network: UNet, example: Batch, device: str) -> None:
        is_3d, on_gpu = example.channels.ndim == 5, device == "cuda"
        layout = torch.channels_last_3d if is_3d else torch.channels_last
        self.network, self.device = network.to(device, memory_format=layout), device
        self.channels = example.channels.nan_to_num().contiguous(memory_format=layout)
        self.truth = example.truth
        self.rate = torch.zeros((), device=device)
        self.recent_dice = torch.zeros((), device=device)
        self.optimiser = torch.optim.AdamW(
            network.parameters(),
            self.rate,
            betas=(0.9, 0.98),
            weight_decay=0.02,
            fused=True,
            capturable=on_gpu,
        )
        self._run_step = as_cuda_graph(self._step) if on_gpu else self._step

    def learn(self, crops: Batch) -> None:
        """One step for each batch of the example's size."""
        size = len(self.truth)
        for channels, truth in zip(
            crops.channels.split(size), crops.truth.split(size), strict=True
        ):
            self.channels.copy_(channels)
            self.truth.copy_(truth)
            self._run_step()

    def _step(self) -> None:
        with torch.autocast(self.device, torch.bfloat16, cache_enabled=False):
            logits = self.network(self.channels).float()
        found, truth, axes = logits.sigmoid(), self.truth, list(range(1, logits.ndim))
        overlap = (found * truth).sum(axes)
        dice = ((2 * overlap + 1) / (found.sum(axes) + truth.sum(axes) + 1)).mean()
        loss = 3 * functional.binary_cross_entropy_with_logits(logits, truth) - dice
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
        self.optimiser.step()
        self.recent_dice.lerp_(dice.detach(), 0.01)


def mixed_crops(count: int, dims: int, device: str, library: SceneLibrary) -> Batch:
    """Made-up objects, those on real ground, and real ones."""
    on_ground = int(count * REAL_GROUND_SHARE[dims])
    labelled = int(count * REAL_OBJECT_SHARE[dims])
    with torch.no_grad():
        crops = shuffled_together(
            draw_batch(count - on_ground - labelled, dims, device),
            draw_batch(on_ground, dims, device, library.draw(on_ground)),
            draw_batch(labelled, dims, device, library.draw(labelled), labelled=True),
        )
    # One degenerate crop would otherwise ruin all the weights.
    return Batch(crops.channels.nan_to_num(), crops.truth.nan_to_num())


def turned_and_inverted(crops: Batch) -> Batch:
    """A second use of the crops, which costs far less than making new ones."""
    channels, truth = (part.flip(2).movedim(2, -1) for part in crops)
    channels[:, :VIEWS] *= -1
    return Batch(channels, truth)


def train(dims: int, folder: Path, schedule: Schedule, resume: Path | None) -> UNet:
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = True
    if torch.cuda.is_available():
        device, batch_size, batches_at_once = "cuda", GPU_BATCH_SIZE[dims], GPU_BATCHES_AT_ONCE
    else:
        device, batch_size, batches_at_once = "cpu", CPU_BATCH_SIZE, 1
    library = SceneLibrary(folder, dims, device)
    network = UNet(dims)
    if resume:
        network.load_state_dict(load_file(resume))
    learner = Learner(network, draw_batch(batch_size, dims, device), device)

    began, crops_seen, next_report = time.monotonic(), 0, 0.0
    while (progress := (time.monotonic() - began) / schedule.seconds) < 1:
        learner.rate.fill_(schedule.rate(progress))
        crops = mixed_crops(batch_size * batches_at_once, dims, device, library)
        learner.learn(crops)
        learner.learn(turned_and_inverted(crops))
        crops_seen += 2 * len(crops.truth)
        dice = learner.recent_dice.item()  # waits for the GPU, so that the clock tells its progress
        if progress >= next_report:
            next_report += 0.1
            elapsed = time.monotonic() - began
            print(f"{dims}D: {crops_seen} crops, {elapsed:.0f} s, soft Dice {dice:.3f}", flush=True)
    weight_count = sum(parameter.numel() for parameter in network.parameters())
    print(f"{dims}D: {crops_seen} crops in all; {weight_count} weights")
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="labelled volumes and their credits.json")
    parser.add_argument("checkpoint", type=Path, help="the .safetensors file to write")
    parser.add_argument("--dims", type=int, choices=(2, 3), required=True, help="which network")
    parser.add_argument("--seconds", type=float, required=True, help="how long to train")
    parser.add_argument("--resume", type=Path, help="a checkpoint to start from")
    rate_help = "learning rate (default: %(default)s)"
    parser.add_argument("--first-rate", type=float, default=5e-3, help=f"the first {rate_help}")
    parser.add_argument("--last-rate", type=float, default=2e-5, help=f"the last {rate_help}")
    arguments = parser.parse_args()
    if not arguments.seconds > 0:
        parser.error("--seconds must be positive")
    if not (arguments.folder / "credits.json").is_file():
        parser.error(f"{arguments.folder} has no credits.json")
    if not arguments.checkpoint.parent.is_dir():  # found out now, and not after the training
        parser.error(f"there is no folder {arguments.checkpoint.parent}")

    schedule = Schedule(arguments.seconds, arguments.first_rate, arguments.last_rate)
    network = train(arguments.dims, arguments.folder, schedule, arguments.resume)
    state = {name: value.cpu().contiguous() for name, value in network.state_dict().items()}
    save_file(state, arguments.checkpoint)


if __name__ == "__main__":
    main()
