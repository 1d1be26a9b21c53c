"""Find the exposures in a long recording, which is taken to start in clean air."""

from dataclasses import dataclass

import numpy as np

from driftnose.arrays import Floats, Ints, standardise

SMOOTHED = 5  # steps
WEAKEST = 0.12  # of the strongest response
ABOVE_NOISE = 10  # times the usual step-to-step change
WANDER = 0.2  # of a sensor's value; a baseline can wander so far, from trough to peak
SUDDEN = 15  # steps; no wander covers the middle half of its rise so quickly
ONSET = 0.04  # of a response's height
LEAD_STEPS = 3  # of baseline that are kept before an onset
SHARED = 0.7  # of the sensors' variance; a gas moves them together
PLAIN = 0.4  # of the whole range; a response this high is clearly an exposure
NEARBY = 1001  # steps around a peak, in which most ripples show themselves; it changes no result


@dataclass(frozen=True)
class Piece:
    rows: slice  # from just before the rise to just before the next one
    peak: int
    plain: bool  # clearly an exposure, by SHARED and PLAIN


def _is_response(samples: Floats, peak: int, base: int) -> bool:
    """Whether some sensor moves further, or faster, than a baseline wanders."""
    rise = samples[base : peak + 1].clip(-1e100, 1e100)
    first, last = (np.median(part, 0) for part in (rise[:SMOOTHED], samples[peak : peak + 2]))
    change = np.abs(last - first) / np.maximum(np.minimum(np.abs(first), np.abs(last)), 1e-100)
    sensor = int(change.argmax())
    done = np.abs(rise[:, sensor] - first[sensor]) / max(abs(last - first)[sensor], 1e-100)
    return bool(change[sensor] > WANDER or ((done > 0.25) & (done < 0.75)).sum() < SUDDEN)


def _prominent_peaks(signal: Floats, least: float) -> tuple[Ints, Floats, Ints]:
    """The peaks with a prominence of `least` or more, their prominences and their left bases.

    Measuring every ripple on a long slope would take quadratic time. So a peak is dropped first if
    a higher point is nearby, and no dip that is deep enough.
    """
    from scipy.ndimage import maximum_filter1d, minimum_filter1d
    from scipy.signal import find_peaks, peak_prominences

    peaks = find_peaks(signal)[0]
    high, low = (near(signal, NEARBY)[peaks] for near in (maximum_filter1d, minimum_filter1d))
    peaks = peaks[(signal[peaks] == high) | (signal[peaks] - low >= least)]
    heights, bases, _ = peak_prominences(signal, peaks)
    kept = heights >= least
    return peaks[kept], heights[kept], bases[kept]


def find_exposures(samples: Floats) -> list[Piece]:
    """Find peaks, up or down, in the first principal component of samples (steps, sensors)."""
    from scipy.ndimage import median_filter  # slow to import, and rarely needed

    z = standardise(samples.clip(-1e100, 1e100))
    variances, axes = np.linalg.eigh(z.T @ z)
    common = z @ axes[:, -1]
    signal = median_filter(common, SMOOTHED, mode="nearest")
    low, high = signal.min(), signal.max()
    if high <= low:
        return []
    start = np.median(signal[:SMOOTHED])
    signal = signal - low if start - low < high - start else high - signal
    least = max(WEAKEST * (high - low), ABOVE_NOISE * np.median(np.abs(np.diff(common, 2))) / 2)
    # The tilt breaks ties between the equal tops of a plateau.
    peaks, heights, bases = _prominent_peaks(signal + np.linspace(0, 1e-9, len(signal)), least)
    real = np.array([_is_response(samples, *at) for at in zip(peaks, bases, strict=True)], bool)
    peaks, heights, starts = peaks[real], heights[real], []
    for before, peak in zip([0, *peaks], peaks, strict=False):
        rise = signal[before:peak]
        quiet = np.flatnonzero(rise <= rise.min() + ONSET * (signal[peak] - rise.min()))
        starts.append(int(before + max(0, quiet[-1] - LEAD_STEPS)))
    together = variances[-1] >= SHARED * variances.sum()
    rows = zip(starts, [*starts[1:], len(signal)], peaks, heights, strict=False)
    return [
        Piece(slice(first, end), int(peak), bool(together and height >= PLAIN * (high - low)))
        for first, end, peak, height in rows
    ]
