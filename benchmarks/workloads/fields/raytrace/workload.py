"""Ray tracing: spheres with shadows and two reflections; neighbouring rays part ways."""

from math import ceil

import numpy as np

SIZES = {"small": (48, 36, 8), "large": (640, 480, 32)}  # width, height, spheres
BOUNCES = 3
LIGHT = np.array([[0.48], [0.6], [-0.64]], np.float32)
NEAR, FAR = np.float32(1e-3), np.float32(1e30)


# Vectors are float32 arrays of shape (3, rays).
def fma(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return np.add(np.multiply(a, b, dtype=np.float64), c).astype(np.float32)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return fma(a[0], b[0], fma(a[1], b[1], a[2] * b[2]))


def unit(v: np.ndarray) -> np.ndarray:
    return v * (1 / np.sqrt(dot(v, v)))


def distances(origin: np.ndarray, way: np.ndarray, spheres: np.ndarray) -> np.ndarray:
    """By sphere and ray; FAR where the ray misses."""
    rows = []
    for sphere in spheres:
        offset = origin - sphere[:3, None]
        b = dot(offset, way)
        square = fma(b, b, fma(sphere[3], sphere[3], -dot(offset, offset)))
        t = -b - np.sqrt(np.maximum(square, 0))
        rows.append(np.where((square > 0) & (t > NEAR), t, FAR))
    return np.array(rows)


def render(way: np.ndarray, spheres: np.ndarray) -> np.ndarray:
    brightness = np.zeros(way.shape[1])
    live, origin = np.arange(brightness.size), np.zeros_like(way)
    for bounce in range(BOUNCES):
        t = distances(origin, way, spheres)
        hits = t.min(0) < FAR
        brightness[live[~hits]] += 0.4**bounce * (0.3 + 0.2 * way[1, ~hits])
        live, origin, way, t = (a[..., hits] for a in (live, origin, way, t))
        origin = fma(way, t.min(0), origin)
        normal = unit(origin - spheres[t.argmin(0), :3].T)
        lit = distances(origin, LIGHT, spheres).min(0) == FAR
        brightness[live] += 0.4**bounce * (0.05 + 0.6 * np.maximum(dot(normal, LIGHT), 0) * lit)
        way = fma(normal, -2 * dot(way, normal), way)
    return brightness


def make(size: str) -> dict:
    width, height, count = SIZES[size]
    rng = np.random.default_rng(26)
    spheres = rng.uniform([-5, -4, 9, 0.5], [5, 4, 16, 1.3], (count, 4)).astype(np.float32)
    y, x = np.indices((height, width)).reshape(2, -1)
    way = unit(np.array([x - width // 2, height // 2 - y, np.full_like(x, width)], np.float32))
    want = render(way, spheres).reshape(height, width)
    return {
        "buffers": {"spheres": spheres, "image": np.zeros((height, width), np.float32)},
        "launches": [
            {
                "kernel": "raytrace",
                "grid": [ceil(width / 16), ceil(height / 16)],
                "block": [16, 16],
                "args": ["spheres", count, "image", width, height],
            }
        ],
        "expect": {"image": {"value": want, "rtol": 1e-5, "atol": 1e-6}},
    }
