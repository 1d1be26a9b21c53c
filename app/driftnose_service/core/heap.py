"""Spend less time on collecting garbage and on page faults."""

import ctypes
import gc
import platform

YOUNG_OBJECTS = 50_000  # between collections; most are freed by their reference counts before one
KEPT_BYTES = {-1: 2**26, -3: 2**25}  # by glibc's M_TRIM_THRESHOLD and M_MMAP_THRESHOLD


def tune_heap() -> None:
    """Call once the modules are loaded, so that no later collection walks them."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
    # A fit or an import frees and takes the same megabytes again and again. Were they handed back
    # to the system each time, page faults would take up to a quarter of its time.
    if platform.libc_ver()[0] == "glibc":
        for option, size in KEPT_BYTES.items():
            ctypes.CDLL(None).mallopt(option, size)
