"""Trains the finder and the mapper, on a GPU if there is one."""

import itertools
import logging
import math
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from hoofwatch.arrays import Image
from hoofwatch.evidence.maps import CROP_SIZE, MAP_STRIDE
from hoofwatch.evidence.network import FINDER_FILE, FINDER_SIZE, MAPPER_FILE
from hoofwatch.training.architecture import CowNet, new_finder, new_mapper
from hoofwatch.training.collage import UNKNOWN, Collage
from hoofwatch.training.onnx_files import export, restore, trained_file

log = logging.getLogger(__name__)

_ON_GPU = torch.cuda.is_available()
_DEVICE = torch.device("cuda" if _ON_GPU else "cpu")
# A batch holds a few fresh pictures, and older ones from the pool under a new light.
_BATCH, _FRESH, _POOL = (96, 8, 16_000) if _ON_GPU else (16, 4, 2_000)
_LEARNING_RATE, _ADAPTING_RATE = 2e-3, 1e-3 if _ON_GPU else 4e-4
_HALF_PRECISION = _ON_GPU or torch.cpu._is_avx512_bf16_supported()
_MAPPER_STEPS = 3  # for each of the finder's, whose task is easier
_EDGE_EMPHASIS = 4.0


class _Pictures(IterableDataset):  # type: ignore[misc]
    def __init__(self, collage: Collage, draw: Callable[[Collage], tuple[Image, Image]]) -> None:
        self._collage, self._draw = collage, draw

    def __iter__(self) -> Iterator[tuple[Image, Image]]:
        collage = self._collage.seeded(int(torch.randint(2**31, ())))
        while True:
            yield self._draw(collage)


class _Student:
    """A network, its optimiser and its pool of recent pictures."""

    def __init__(
        self, net: CowNet, loss: Callable[[CowNet, Tensor, Tensor], Tensor], pictures: _Pictures
    ) -> None:
        workers = (len(os.sched_getaffinity(0)) - 1) // 2
        self._fresh = iter(DataLoader(pictures, _FRESH, num_workers=workers, pin_memory=_ON_GPU))
        self.net = net.to(_DEVICE, memory_format=torch.channels_last).train()
        self._loss, self._seen = loss, 0
        self._optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.03, fused=True)
        self._pool: list[Tensor] = []

    def learn(self, rate: float) -> Tensor:
        fresh = next(self._fresh)
        self._pool = self._pool or [
            torch.empty(_POOL, *part.shape[1:], dtype=part.dtype, device=_DEVICE) for part in fresh
        ]
        for pool, part in zip(self._pool, fresh, strict=True):
            pool[self._seen % _POOL :][:_FRESH].copy_(part, non_blocking=True)
        self._seen += _FRESH
        chosen = torch.randint(min(self._seen, _POOL), (_BATCH,), device=_DEVICE)
        with torch.autocast(_DEVICE.type, torch.bfloat16, enabled=_HALF_PRECISION):
            loss = self._loss(self.net, *(pool[chosen] for pool in self._pool))
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        return loss.detach()


def train_networks(
    collage: Collage,
    out: Path,
    minutes: float,
    seed: int,
    start: Path | None = None,
) -> None:
    """Train both networks for this long, from ImageNet's weights or from the models in `start`."""
    torch.manual_seed(seed)
    cv2.setNumThreads(1)  # a forked worker would wait for ever on its parent's thread pool
    torch.backends.cudnn.benchmark = True
    nets = {MAPPER_FILE: new_mapper(), FINDER_FILE: new_finder()}
    if start:
        for name, net in nets.items():
            restore(net, trained_file(start, name))
            _freeze_slow_layers(net)
    mapper = _Student(nets[MAPPER_FILE], _mapper_loss, _Pictures(collage, Collage.crop))
    finder = _Student(nets[FINDER_FILE], _finder_loss, _Pictures(collage, Collage.frame))
    for step in itertools.count():
        if step <= 1:  # the first step tunes the kernels, which can take most of a minute
            began = time.monotonic()
        done = (time.monotonic() - began) / (60 * minutes)
        if done >= 1:
            break
        rate = _ADAPTING_RATE if start else _LEARNING_RATE
        rate *= min(1, (step + 1) / 60) * (1 + math.cos(math.pi * done)) / 2
        losses = [mapper.learn(rate) for _ in range(_MAPPER_STEPS)][-1], finder.learn(rate)
        if step % 100 == 0:
            log.info("%3.0f%%: step %d, mapper %.3f, finder %.3f", 100 * done, step, *losses)
    export(nets[MAPPER_FILE], CROP_SIZE, trained_file(out, MAPPER_FILE), any_size=False)
    export(nets[FINDER_FILE], FINDER_SIZE, trained_file(out, FINDER_FILE), any_size=True)


def _freeze_slow_layers(net: CowNet) -> None:
    """Gradients of the first layers and the depthwise ones take two thirds of a CPU's time."""
    for layer in net.modules():
        if layer in (net.stem, net.stages[0]) or getattr(layer, "groups", 1) > 1:
            layer.requires_grad_(False)


def _mapper_loss(net: CowNet, crops: Tensor, legs: Tensor) -> Tensor:
    known = (crops[..., 3:] != UNKNOWN).permute(0, 3, 1, 2)
    logits = net(torch.where(crops[..., 3:] != UNKNOWN, _relit(crops[..., :3]), crops)).float()
    cow = crops[..., 3:].permute(0, 3, 1, 2) / (UNKNOWN - 1) * known
    # The tracker reads edges from bilinearly interpolated log-odds, so those are what is trained.
    fine = functional.interpolate(logits[:, :1], scale_factor=MAP_STRIDE, mode="bilinear")
    near_edge = (
        functional.interpolate(functional.avg_pool2d(cow, 8), scale_factor=8, mode="bilinear") - cow
    ).abs()
    loss = 4 * _cross_entropy(fine, cow, known * (1 + 2 * _EDGE_EMPHASIS * near_edge))
    near, hoof = (legs / (UNKNOWN - 1)).unbind(3)
    loss += 0.25 * _cross_entropy(logits[:, 1], near, legs[..., 0] != UNKNOWN)
    return loss + 25 * _cross_entropy(logits[:, 2], hoof, legs[..., 1] != UNKNOWN)


def _finder_loss(net: CowNet, frames: Tensor, targets: Tensor) -> Tensor:
    maps = net(_relit(frames)).float().permute(0, 2, 3, 1)
    heat, box_weights, facing_weights = targets[..., 0], targets[..., 6], targets[..., 7]
    loss = 8 * _cross_entropy(maps[..., 0], heat, torch.ones_like(heat))
    misses = (maps[..., 1:5] - targets[..., 1:5]).abs().sum(dim=3)
    loss += (misses * box_weights).sum() / (box_weights.sum() + 1)
    return loss + 0.5 * _cross_entropy(maps[..., 5], targets[..., 5], facing_weights)


def _cross_entropy(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return (losses * weights).sum() / (weights.sum() + 1)


def _relit(bgr: Tensor) -> Tensor:
    """Another exposure, white balance and sensor; some are grey, as under infrared."""

    def uniform(low: float, high: float, channels: int = 1) -> Tensor:
        return torch.empty(len(bgr), channels, 1, 1, device=bgr.device).uniform_(low, high)

    colour = bgr.permute(0, 3, 1, 2).contiguous().float()  # whole planes are far quicker on a CPU
    colour.add_(0.5).div_(255).log_().mul_(uniform(-0.45, 0.45).exp()).exp_()
    colour.mul_(uniform(0.88, 1.12, 3))
    colour[: len(bgr) // 10] = colour[: len(bgr) // 10].roll(1, 1)
    colour.addcmul_(torch.randn_like(colour[:1]), uniform(-0.04, 0.03).clamp(min=0))
    grey = colour.mean(dim=1, keepdim=True)
    colour.sub_(grey).mul_(uniform(0.5, 1.8) * (uniform(0, 1) > 0.18)).add_(grey)
    gain = uniform(0.3, 2).clamp(max=1) * uniform(0.85, 1.25)
    gain *= uniform(-3, 1.8).clamp(min=1)  # in hard sun, a white coat burns out
    colour.mul_(255 * gain).add_(255 * uniform(-0.06, 0.1)).clamp_(0, 255)
    return functional.pad(colour.to(torch.uint8).permute(0, 2, 3, 1), (0, 1), value=255)
