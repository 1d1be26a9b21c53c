"""The sheets of a workbook or another binary format, each as a source of CSV."""

import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import PurePosixPath
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO
from urllib.parse import unquote
from zipfile import ZipFile

from driftnose.files import packed
from driftnose.files.faults import Fault
from driftnose.files.source import Source

KEPT_IN_MEMORY = 2**18  # bytes; so that many small files do not each hold a descriptor
# Thread pools and Arrow's own allocator reserve memory that would count against the limit.
FRUGAL = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}


def unpack(source: Source) -> list[tuple[str, Source]]:
    """Each sheet's name and content."""
    source.unpacked = source.unpacked or _convert(source)
    archive = ZipFile(source.unpacked)
    return [
        (
            unquote(path.name.removesuffix(".csv")),
            Source(path, partial(archive.open, str(path)), source.allowance),
        )
        for path in map(PurePosixPath, archive.namelist())
    ]


def _convert(source: Source) -> IO[bytes]:
    allowance, started = source.allowance, time.monotonic()
    limits = [str(allowance.memory), str(max(0, allowance.size))]
    with source.open() as file, TemporaryFile() as given, TemporaryFile() as made:
        shutil.copyfileobj(file, given)
        given.seek(0)
        try:
            done = subprocess.run(
                [sys.executable, "-P", packed.__file__, source.suffix, *limits],
                stdin=given,
                stdout=made,
                stderr=subprocess.PIPE,
                env=os.environ | FRUGAL,
                timeout=max(0, allowance.seconds),
            )
        except subprocess.TimeoutExpired:
            raise Fault("it takes too long to unpack; save it as CSV") from None
        finally:
            allowance.seconds -= time.monotonic() - started
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
            if done.returncode != 1 or made.seek(0, os.SEEK_END) >= allowance.size:
                said = "it unpacks to too much; delete stray cells, or save it as CSV"
            raise Fault(f"it cannot be read as {source.suffix}: {said}")
        allowance.size -= made.seek(0, os.SEEK_END)
        made.seek(0)
        kept = SpooledTemporaryFile(KEPT_IN_MEMORY)  # noqa: SIM115
        shutil.copyfileobj(made, kept)
        return kept
