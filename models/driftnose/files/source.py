"""A file, on disk or uploaded, as bytes and as lines of text."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any

from charset_normalizer import from_bytes

from driftnose.files.faults import Fault

ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # in order of trust
SAMPLED_BYTES = 2**16
LONGEST_LINE = 1_000_000  # characters
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # of a terminal


@dataclass
class Allowance:
    """What some files may take between them once they are unpacked."""

    size: int = 2**40  # bytes of text
    lines: int = 2**40  # of each file
    memory: int = 2**32  # bytes, for unpacking one file
    seconds: float = 3600  # of unpacking


@dataclass(eq=False)
class Source:
    path: PurePath  # as the user gave it, with its folders
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    allowance: Allowance = field(default_factory=Allowance)
    sibling: Callable[[PurePath], "Source | None"] = lambda _: None  # finds a file by its path
    unpacked: IO[bytes] | None = None  # kept by `unpacking.unpack`

    @classmethod
    def on_disk(cls, path: Path) -> "Source":
        def sibling(other: PurePath) -> Source | None:
            return cls.on_disk(Path(other)) if Path(other).is_file() else None

        return cls(path, lambda: path.open("rb"), sibling=sibling)

    @property
    def name(self) -> str:
        return self.path.as_posix()

    @property
    def suffix(self) -> str:
        return suffix_of(self.path)

    @property
    def whole_path(self) -> PurePath:
        return self.path.absolute() if isinstance(self.path, Path) else self.path

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Its bytes from the start, unzipped if it is named *.gz."""
        zipped = self.path.suffix.lower() == ".gz"
        try:
            with self.opener() as raw:
                raw.seek(0)
                with gzip.open(raw) if zipped else nullcontext(raw) as file:
                    yield file
        except FileNotFoundError:
            raise Fault("it cannot be read: there is no such file") from None
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            raise Fault(f"it cannot be read: {error}") from None

    @cached_property
    def encoding(self) -> str:
        with self.open() as file:
            blocks = iter(partial(file.read, SAMPLED_BYTES), b"")
            sample = next((block for block in blocks if not block.isascii()), b"")
            sample += file.read(2)
            while not sample[-1:].isascii() and len(sample) < 2 * SAMPLED_BYTES:
                sample += file.read(2) or b"  "  # so as not to end within a character
        matches = from_bytes(
            sample, threshold=100, cp_isolation=ENCODINGS, preemptive_behaviour=False
        )
        possible = {name for match in matches for name in match.could_be_from_charset}
        return min(possible, key=ENCODINGS.index, default="utf_8")

    def lines(self) -> Iterator[str]:
        encoding = self.encoding
        with self.open() as file:
            text = io.TextIOWrapper(file, encoding)
            text._CHUNK_SIZE = 2**18  # type: ignore[attr-defined]  # 8 KiB take twice as long
            try:
                for number, line in enumerate(iter(partial(text.readline, LONGEST_LINE), ""), 1):
                    if len(line) == LONGEST_LINE:
                        raise Fault(f"it has over {LONGEST_LINE:,} characters", f"line {number}")
                    if number > self.allowance.lines:
                        raise Fault(f"it has over {number - 1:,} lines; use driftnose import")
                    yield (_COLOUR.sub("", line) if "\x1b" in line else line).removeprefix("\ufeff")
            finally:
                text.detach()  # an uploaded file stays open for the next pass


def suffix_of(path: PurePath) -> str:
    return PurePath(path.name.lower().removesuffix(".gz")).suffix
