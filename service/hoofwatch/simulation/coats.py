"""Made-up coats, painted over the body frame of a cow at rest."""

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image

PIXELS_PER_BACK = 128
COAT_ORIGIN = np.array([-0.9, -0.15])  # the body-frame position of a coat's top left corner
COAT_SIZE = (296, 184)
COAT_X, COAT_Y = np.meshgrid(
    *(
        (np.arange(pixels, dtype=np.float32) + 0.5) / PIXELS_PER_BACK + np.float32(start)
        for pixels, start in zip(COAT_SIZE, COAT_ORIGIN, strict=True)
    )
)
BLACK, RED, FAWN, WHITE = (34, 31, 32), (45, 70, 130), (95, 135, 175), (205, 215, 222)


def to_coat_pixels(points: Floats) -> Floats:
    pixels: Floats = (points - COAT_ORIGIN) * PIXELS_PER_BACK
    return pixels


def noise(rng: np.random.Generator, size: tuple[int, int], *wavelengths: float) -> Image:
    """A smooth random field of about unit variance, in which longer waves are stronger."""
    field = np.zeros(size[::-1], np.float32)
    for wavelength in wavelengths:
        cells = (int(size[1] / wavelength) + 2, int(size[0] / wavelength) + 2)
        grid = rng.standard_normal(cells, np.float32) * (wavelength / wavelengths[0]) ** 0.8
        field += cv2.resize(grid, size, interpolation=cv2.INTER_CUBIC)
    return field


def draw_markings(rng: np.random.Generator, white_share: float) -> Image:
    """Where a pied coat is white, from 0 to 1. Legs and belly turn white first, the neck last."""
    field = noise(rng, COAT_SIZE, rng.uniform(24, 60), 14, 6, 3)
    field += rng.uniform(0.5, 4) * np.maximum(COAT_Y - 0.5, 0) * 2
    field -= rng.uniform(0, 3) * np.maximum(COAT_X - 0.6, 0) * 2
    flank = field[(np.abs(COAT_X + 0.05) < 0.65) & (np.abs(COAT_Y - 0.32) < 0.32)]
    whiteness: Image = np.clip(0.5 + 8 * (field - np.quantile(flank, 1 - white_share)), 0, 1)
    return whiteness


def draw_coat(
    rng: np.random.Generator, white_share: float | None = None, colour: tuple[int, ...] = BLACK
) -> Image:
    """A BGR coat, unlit. `white_share` is that of her flank; by default she is clearly pied."""
    share = rng.uniform(0.15, 0.75) if white_share is None else white_share
    whiteness = draw_markings(rng, share)[..., None]
    dark, light = (np.array(tone) * rng.uniform(0.85, 1.12) for tone in (colour, WHITE))
    coat: Image = np.clip(dark + whiteness * (light - dark), 0, 255).astype(np.uint8)
    return coat
