"""Batches of crops around a prompted object, with the object's exact extent."""

from typing import NamedTuple

import torch
from torch import Tensor

from channels import SIDE
from draws import Draws
from fields import coverage
from framing import Start, Survey, draw_crop
from painting import Painter, repaint
from prompts import Prompter, Subject
from real import TurnedScenes
from shapes import Shape, Warp


class Batch(NamedTuple):
    channels: Tensor
    truth: Tensor


def draw_batch(
    count: int, dims: int, device: str, scenes: Tensor | None = None, *, labelled: bool = False
) -> Batch:
    """Made-up objects on made-up ground, unless there is one of the real `scenes` for each.

    A scene gives the object too if `labelled`, and otherwise only the ground.
    """
    draw = Draws(count, dims, device)
    made_up, warp = Shape(draw), Warp(draw)
    real = None if scenes is None else TurnedScenes(draw, scenes)
    shape = real.distance if real and labelled else made_up

    survey = Survey(draw, shape, warp)
    start = Start(draw, survey)
    crop = draw_crop(draw, survey, start)
    in_image = crop.points.minimum(survey.image_high).maximum(survey.image_low)
    seen = (in_image == crop.points).all(1, keepdim=True).float()

    warped = warp(crop.points) + draw.noise(SIDE[dims] // 2, dims) * draw.log_uniform(0.001, 0.02)
    distance = shape(warped) - survey.swell
    if real and labelled:
        seen = seen * real.seen(warped)
        image = repaint(draw, real.image(warped), distance, crop.cell)
    else:
        ground = real.ground(draw, warped) if real else None
        image = Painter(draw, warped, distance, crop.cell, ground).paint(made_up.bite(warped))
    image = crop.sample(image, in_image)  # beyond its border, an image is continued unchanged

    truth = coverage(distance, crop.cell) * seen
    subject = Subject(image, seen, distance, truth, warped, survey.greatest_depth)
    return Batch(Prompter(draw, start, crop, subject).channels(), truth)


def shuffled_together(*batches: Batch) -> Batch:
    channels = torch.cat([batch.channels for batch in batches])
    truth = torch.cat([batch.truth for batch in batches])
    order = torch.randperm(len(truth), device=truth.device)
    return Batch(channels[order], truth[order])
