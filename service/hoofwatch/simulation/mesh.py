"""Textured triangles."""

import numpy as np

from hoofwatch.arrays import Floats, Image, Ints, kernel


@kernel
def paint_triangles(
    canvas: Image, texture: Image, points: Floats, sources: Floats, triangles: Ints
) -> None:
    """Copy the triangles at `sources` in a texture to `points` on a canvas, later over earlier."""
    height, width, channels = canvas.shape
    for a, b, c in triangles:
        (ax, ay), (bx, by), (cx, cy) = points[a], points[b], points[c]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        (au, av), (bu, bv), (cu, cv) = sources[a], sources[b], sources[c]
        for row in range(max(0, int(min(ay, by, cy))), min(height, int(max(ay, by, cy)) + 1)):
            y = row + 0.5
            left, right = np.float64(width), 0.0
            for x0, y0, x1, y1 in ((ax, ay, bx, by), (bx, by, cx, cy), (cx, cy, ax, ay)):
                if (y0 <= y) != (y1 <= y):
                    crossing = x0 + (y - y0) / (y1 - y0) * (x1 - x0)
                    left, right = min(left, crossing), max(right, crossing)
            for column in range(max(0, int(left + 0.499)), min(width, int(right + 0.501))):
                x = column + 0.5
                to_b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                to_c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                u = min(max(int(au + to_b * (bu - au) + to_c * (cu - au)), 0), texture.shape[1] - 1)
                v = min(max(int(av + to_b * (bv - av) + to_c * (cv - av)), 0), texture.shape[0] - 1)
                for channel in range(channels):
                    canvas[row, column, channel] = texture[v, u, channel]
