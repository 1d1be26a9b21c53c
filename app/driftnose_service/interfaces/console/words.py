"""Numbers and names as the pages spell them."""

import re
from urllib.parse import quote


def percent(share: float) -> str:
    return f"{100 * share:.0f}\N{NARROW NO-BREAK SPACE}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sensor(text: str) -> str:
    """Sensors without a name are counted from 1 on a page, and indexed from 0 in the API."""
    return re.sub(r"\bfeatures\[(\d{1,4})\]", lambda found: f"feature {int(found[1]) + 1}", text)


def segment(name: str) -> str:
    return quote(name, safe="")
