"""The networks' layers: a MobileNetV4 encoder and a thin decoder.

It is all plain convolutions and ReLU in multiples of 16 channels, which CPUs run fastest.
"""

import timm
import torch
from torch import Tensor, nn

from hoofwatch.evidence.maps import CROP_SIZE

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"
_ENCODER_WIDTHS = (128, 96, 64, 32)  # at strides 32, 16, 8 and 4
_GREY_MEAN, _GREY_SPREAD = 115.0, 57.5


def _block(inputs: int, outputs: int, size: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class CowNet(nn.Module):  # type: ignore[misc]
    """From BGRA pictures (n, height, width, 4), 0 to 255, to maps (n, channels, rows, columns)."""

    def __init__(self, widths: tuple[int, ...], head: nn.Module, centred: bool) -> None:
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=True)
        self.stem = nn.Sequential(encoder.conv_stem, encoder.bn1)
        # From RGB to BGRA: the fast 8-bit convolutions need input channels in fours.
        bgr_weights = encoder.conv_stem.weight.data.flip(1)
        encoder.conv_stem.weight = nn.Parameter(nn.functional.pad(bgr_weights, (0, 0, 0, 0, 0, 1)))
        self.stages = encoder.blocks[: len(_ENCODER_WIDTHS)]
        deeper = (_ENCODER_WIDTHS[0], *widths[:-1])
        self.ups = nn.ModuleList(_block(a, b, 1) for a, b in zip(deeper, widths, strict=True))
        skips = zip(_ENCODER_WIDTHS[1:], widths, strict=False)
        self.skips = nn.ModuleList(_block(a, b, 1) for a, b in skips)
        self.mixes = nn.ModuleList(_block(width, width, 3) for width in widths)
        self.head = head
        # The mapper must map the cow in the middle and no other, so it is told where it is looking.
        places = (CROP_SIZE[1] // 16, CROP_SIZE[0] // 16) if centred else (1, 1)
        self.place = nn.Parameter(torch.zeros(1, _ENCODER_WIDTHS[1], *places))

    def forward(self, bgra: Tensor) -> Tensor:
        maps = self.stem(((bgra.float() - _GREY_MEAN) / _GREY_SPREAD).permute(0, 3, 1, 2))
        finer = []
        for stage in self.stages[:-1]:
            maps = stage(maps)
            finer.append(maps)
        maps = self.stages[-1](maps + self.place)
        for up, skip, mix in zip(self.ups, self.skips, self.mixes, strict=True):
            maps = mix(nn.functional.interpolate(up(maps), scale_factor=2) + skip(finer.pop()))
        return self.head(maps)


def new_mapper() -> CowNet:
    """Its fourth map is unused: sixteen outputs run faster than twelve."""
    head = nn.Sequential(nn.Conv2d(32, 4 * 4, 3, padding=1), nn.PixelShuffle(2))
    return CowNet((64, 48, 32), head, centred=True)


def new_finder() -> CowNet:
    return CowNet((64,), nn.Sequential(_block(64, 64, 3), nn.Conv2d(64, 6, 1)), centred=False)
