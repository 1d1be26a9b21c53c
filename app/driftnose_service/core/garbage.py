"""Keep the garbage collector from taking much of a busy process's time."""

import gc

YOUNG_OBJECTS = 50_000  # between collections; most are freed by their reference counts before one


def collect_seldom() -> None:
    """Call once the modules are loaded, so that no later collection walks them."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
