"""Trains the network that reads markings. It learns from simulated flanks alone."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hoofwatch.coat.layout import SIZE
from hoofwatch.training.coats.examples import draw_example

BATCH, NEW_IN_A_BATCH, REMEMBERED = 24, 8, 4000  # drawing an example costs as much as learning it
LEARNING_RATE = 6e-3


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    size = 4 if stride == 2 else 3
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class MarkingsNet(nn.Module):  # type: ignore[misc]
    """A U-Net. Its coarsest level sees the whole flank, to judge what is white in this light."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = _layer(4, 16, stride=2)
        self.middle = nn.Sequential(_layer(16, 32, stride=2), _layer(32, 32))
        self.coarse = nn.Sequential(_layer(32, 32, stride=2), _layer(32, 32, dilation=2))
        self.whole = nn.Conv2d(32, 32, 1)
        self.coarse_up = _layer(32, 32)
        self.middle_up = nn.Sequential(_layer(32, 32), nn.Conv2d(32, 16, 1))
        self.fine_up = nn.Sequential(_layer(16, 16), nn.Conv2d(16, 3, 1))

    def forward(self, bgra: Tensor) -> Tensor:
        light = torch.log(bgra.permute(0, 3, 1, 2)[:, :3].float() + 10)
        grey = light.mean(dim=1, keepdim=True)
        contrast = grey - grey.mean(dim=(2, 3), keepdim=True)
        fine = self.fine(torch.cat([contrast, grey - 4.5, 3 * (light - grey)[:, ::2]], dim=1))
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        coarse = self.coarse_up(coarse + self.whole(coarse.mean(dim=(2, 3), keepdim=True)))
        middle = self.middle_up(middle + functional.interpolate(coarse, scale_factor=2.0))
        logits: Tensor = self.fine_up(fine + functional.interpolate(middle, scale_factor=2.0))
        return logits


def train_network(path: Path, steps: int, seed: int, say: Callable[[str], object]) -> None:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    net = MarkingsNet().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, steps, pct_start=0.1)
    examples, losses = [draw_example(rng) for _ in range(10 * BATCH)], []
    for step in range(1, steps + 1):
        examples = examples[-REMEMBERED:] + [draw_example(rng) for _ in range(NEW_IN_A_BATCH)]
        batch = [examples[at] for at in rng.integers(len(examples), size=BATCH)]
        flanks, truths = (torch.from_numpy(np.array(each)) for each in zip(*batch, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            logits = net(flanks)
        errors = functional.binary_cross_entropy_with_logits(
            logits.float(), truths[:, :3], reduction="none"
        )
        white, shaded, in_view = errors.unbind(dim=1)
        loss = ((3 * white + shaded) * truths[:, 3] + in_view).mean()  # two matter only on her
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 250 == 0:
            say(f"Step {step} of {steps}: loss {np.mean(losses[-250:]):.3f}")
    blank = torch.zeros(1, *SIZE[::-1], 4, dtype=torch.uint8)
    torch.onnx.export(
        net.eval(), (blank,), path, input_names=["bgra"], output_names=["maps"], dynamo=False
    )
