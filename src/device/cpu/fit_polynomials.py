"""Prints the coefficients of the polynomials in this folder, lowest power first.

usage: fit_polynomials.py [NAME...]. Needs NumPy, SciPy and mpmath.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from mpmath import mp, mpf
from scipy.optimize import linprog

mp.dps = 50
POINTS = 300


@dataclass(frozen=True)
class Fit:
    """The polynomial P that minimises the greatest |weight(x) * (P(x) - target(x))|."""

    low: float
    high: float
    terms: int
    target: Callable[[mpf], mpf]
    weight: Callable[[mpf], mpf]
    precision: type[np.float32] | type[np.float64] = np.float32


def solve(fit: Fit) -> tuple[list[np.floating], float]:
    """Round one coefficient at a time, and let the later ones make up for its error."""
    nodes = np.cos(np.pi * (np.arange(POINTS) + 0.5) / POINTS)
    xs = [mpf(x) for x in (fit.low + fit.high) / 2 + (fit.high - fit.low) / 2 * nodes]
    weights = np.array([fit.weight(x) for x in xs])
    targets = weights * [fit.target(x) for x in xs]
    basis = weights[:, None] * [[x**power for power in range(fit.terms)] for x in xs]
    coefficients = np.array([mpf(0)] * fit.terms)
    for first in range(fit.terms):
        # The solver works in double precision, so it is given the exact residual, repeatedly.
        for _ in range(3):
            residual = (targets - basis @ coefficients).astype(float)
            coefficients[first:] += minimax(basis[:, first:].astype(float), residual)
        coefficients[first] = mpf(float(fit.precision(float(coefficients[first]))))
    error = np.abs(targets - basis @ coefficients).max()
    return [fit.precision(float(c)) for c in coefficients], float(error)


def minimax(basis: np.ndarray, target: np.ndarray) -> np.ndarray:
    orthogonal, triangle = np.linalg.qr(basis)
    scale = np.abs(target).max()
    bound = -np.ones((len(target), 1))
    result = linprog(
        np.eye(basis.shape[1] + 1)[-1],
        np.block([[orthogonal, bound], [-orthogonal, bound]]),
        np.concatenate([target, -target]) / scale,
        bounds=(None, None),
    )
    return np.linalg.solve(triangle, result.x[:-1] * scale)


def per_ulp(value: mpf) -> mpf:
    return 2 ** -mp.floor(mp.log(abs(value), 2))


def exponential(base: mpf, terms: int) -> Fit:
    """base^r = 1 + r P(r)"""
    reach = float(0.50005 / mp.log(base, 2))
    return Fit(-reach, reach, terms, lambda r: (base**r - 1) / r, lambda r: r * per_ulp(base**r))


def logarithm(base: mpf, terms: int, lead: float, power: int) -> Fit:
    """log(1 + f) = lead f + f^power P(f)"""
    return Fit(
        0.5**0.5 - 1,
        2**0.5 - 1,
        terms,
        lambda f: (mp.log(1 + f, base) - float(np.float32(lead)) * f) / f**power,
        lambda f: f**power / mp.log(1 + f, base),
    )


def odd(function: Callable[[mpf], mpf], reach: float, terms: int, power: int = 3) -> Fit:
    """function(x) = x + x^power P(x^2)"""
    return Fit(
        0,
        reach**2,
        terms,
        lambda s: (function(s**0.5) - s**0.5) / s ** (power / 2),
        lambda s: s ** (power / 2) / function(s**0.5),
    )


def in_double(fit: Fit) -> Fit:
    return Fit(fit.low, fit.high, fit.terms, fit.target, fit.weight, np.float64)


def inverse_erf(w: mpf) -> mpf:
    """The x for which w = -log(1 - erf(x)^2)."""
    return mp.findroot(lambda x: mp.log(mp.erfc(x) * (1 + mp.erf(x))) + w, (w**0.5, 0.9 * w**0.5))


def erfcx(x: mpf) -> mpf:
    return mp.erfc(x) * mp.exp(x**2)


def scaled_erfcx(q: mpf) -> mpf:
    """(1 + 2x) erfcx(x) = 1 + u P(q), where u = x / (x + 4) and q = 2u - 1"""
    u = (q + 1) / 2
    x = 4 * u / (1 - u)
    return ((1 + 2 * x) * erfcx(x) - 1) / u


def half_turn_sine(terms: int) -> Fit:
    """sin(pi r) = pi r + r^3 P(r^2)"""
    return Fit(
        0,
        1 / 16,
        terms,
        lambda s: (mp.sinpi(s**0.5) - mp.pi * s**0.5) / s**1.5,
        lambda s: s / mp.pi,
    )


def even(function: Callable[[mpf], mpf], reach: float, terms: int) -> Fit:
    """function(x) = 1 + x^2 P(x^2)"""
    return Fit(0, reach**2, terms, lambda s: (function(s**0.5) - 1) / s, lambda s: s)


def relative(low: float, high: float, terms: int, target: Callable[[mpf], mpf]) -> Fit:
    return Fit(low, high, terms, target, lambda x: 1 / target(x), np.float64)


ATANH_REACH = 0.17158  # of (m - 1) / (m + 1), for m between the roots of 1/2 and 2
FITS = {
    "expf": exponential(mp.e, 5),
    "exp2f": exponential(mpf(2), 5),
    "exp10f": exponential(mpf(10), 6),
    "logf": logarithm(mp.e, 9, 1, 2),
    "log2f": logarithm(mpf(2), 10, 1.4426950408889634, 1),
    "log10f": logarithm(mpf(10), 9, 0.4342944819032518, 1),
    "fast_log2f": logarithm(mpf(2), 9, 0, 1),
    "sinf": odd(mp.sin, 0.79, 3),
    "cosf": even(mp.cos, 0.79, 4),
    "sin": in_double(odd(mp.sin, 0.79, 6)),
    "cos": in_double(even(mp.cos, 0.79, 7)),
    "sinpif": half_turn_sine(3),
    "cospif": even(mp.cospi, 0.25, 4),
    "sinpi": in_double(half_turn_sine(6)),
    "cospi": in_double(even(mp.cospi, 0.25, 7)),
    "atanf": odd(mp.atan, 1, 8),
    "atan": in_double(odd(mp.atan, 1, 20)),
    "asinf": odd(mp.asin, 0.575, 6),
    "asin": in_double(odd(mp.asin, 0.575, 14)),
    "tanhf": odd(mp.tanh, 0.625, 5),
    "erff_near": odd(mp.erf, 0.92, 6, power=1),
    "erff_far": Fit(0.92, 4, 7, lambda x: mp.log(mp.erfc(x), 2) / x + 1, lambda x: x * mp.erfc(x)),
    "erf_near": in_double(odd(mp.erf, 0.92, 12, power=1)),
    "erf_far": in_double(
        Fit(-1.08, 4, 19, lambda t: mp.log(mp.erfc(t + 2)) + (t + 2) ** 2, lambda t: mp.erfc(t + 2))
    ),
    "erfcxf": relative(0, 1, 11, lambda t: erfcx(3 / t - 3) / t),
    "erfcx": in_double(Fit(-1, 1, 23, scaled_erfcx, lambda q: (q + 1) / 2)),
    "lgammaf": relative(-0.5, 0.5, 10, lambda r: mp.loggamma(2 + r) / r),
    "pow_log": in_double(odd(lambda u: mp.atanh(u) - u**3 / 3, ATANH_REACH, 7, power=5)),
    "powf_log": in_double(odd(lambda u: mp.atanh(u) * 2 / mp.ln2, ATANH_REACH, 5, power=1)),
    "powf_exp": in_double(exponential(mpf(2), 7)),
    "exp": Fit(-0.3466, 0.3466, 10, lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2, np.float64),
    "log": in_double(odd(mp.atanh, ATANH_REACH, 7)),
    "erfinv_near": relative(0, 5, 11, lambda w: inverse_erf(w) / (-mp.expm1(-w)) ** 0.5),
    "erfinv_far": relative(0.0365, 0.448, 13, lambda t: inverse_erf(t**-2) * t),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or FITS:
        values, worst = solve(FITS[name])
        suffix = "f" if FITS[name].precision is np.float32 else ""
        print(f"{name} (error {worst:.2g}):", ", ".join(f"{value!s}{suffix}" for value in values))
