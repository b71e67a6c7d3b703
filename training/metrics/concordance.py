"""Harrell's C in O(n log n), with no Python step for each row."""

import numpy as np

TIE_TOLERANCE = 1e-8


def concordance_index(event: np.ndarray, duration: np.ndarray, risk: np.ndarray) -> float | None:
    """The share of comparable pairs in which the earlier event has the higher risk.

    As in scikit-survival: an event is comparable with every later row and with rows censored on
    its own day, and risks within 1e-8 count a half. None if no pair is comparable.
    """
    order = np.argsort(risk)
    # Censoring sorts just after the events of its day, so "comparable" is "has a greater key".
    keys = (2 * duration[order] + ~event[order]).astype(np.int32)
    is_event = event[order]
    own_keys, own_risks, sorted_risks = keys[is_event], risk[order][is_event], risk[order]
    below = np.searchsorted(sorted_risks, own_risks - TIE_TOLERANCE, side="left")
    up_to = np.searchsorted(sorted_risks, own_risks + TIE_TOLERANCE, side="right")
    pairs = (len(keys) - np.cumsum(np.bincount(keys))[own_keys]).sum() if len(keys) else 0
    if not pairs:
        return None
    return _count_greater(keys, np.r_[below, up_to], np.r_[own_keys, own_keys]) / 2 / float(pairs)


def _count_greater(keys: np.ndarray, stops: np.ndarray, limits: np.ndarray) -> int:
    """The sum over queries q of how many of `keys[:stops[q]]` exceed `limits[q]`.

    A wavelet matrix: one stable partition for each bit of the keys, from the highest down.
    """
    total, starts = 0, np.zeros_like(stops)
    ones_before = np.zeros(len(keys) + 1, np.int32)
    for bit in reversed(range(int(keys.max()).bit_length())):
        ones = (keys & 1 << bit) != 0
        np.cumsum(ones, out=ones_before[1:])
        zeros = len(keys) - ones_before[-1]
        at_start, at_stop = ones_before[starts], ones_before[stops]
        limit_has_one = (limits & 1 << bit) != 0
        total += int((at_stop - at_start)[~limit_has_one].sum(dtype=np.int64))
        starts = np.where(limit_has_one, zeros + at_start, starts - at_start)
        stops = np.where(limit_has_one, zeros + at_stop, stops - at_stop)
        keys = np.concatenate([np.compress(~ones, keys), np.compress(ones, keys)])
    return total
