"""The binary form of a request that holds many vectors. docs/api.md describes it.

It is a safetensors file with two tensors: `features` (n, d), and `json`, the bytes of the JSON
body without its vectors. Nothing in it is compressed, so its size bounds what it unpacks to.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from driftnose.arrays import Floats

MEDIA_TYPE = "application/x-safetensors"
LONGEST_HEADER = 4096  # bytes; two tensors need about 150


def encode(text: bytes, features: Floats) -> bytes:
    tensors = {"json": np.frombuffer(text, np.uint8), "features": np.ascontiguousarray(features)}
    return safetensors.numpy.save(tensors)


def decode(content: bytes) -> tuple[bytes, Floats]:
    """The JSON, which is `{}` if it was left out, and the features in the type they were sent."""
    if int.from_bytes(content[:8], "little") > LONGEST_HEADER:
        raise ValueError(f"it does not begin with a header of up to {LONGEST_HEADER:,} bytes")
    try:
        tensors = safetensors.numpy.load(content)
    except SafetensorError as error:
        raise ValueError(str(error)[:200]) from None
    except KeyError as error:
        raise ValueError(f"the type {error} cannot be read; send F64 or F32") from None
    text, features = tensors.pop("json", None), tensors.pop("features", None)
    if tensors:
        raise ValueError(f"there is no such tensor as {min(tensors)!r:.60}")
    if features is None or not _is_matrix(features):
        raise ValueError("it needs a tensor `features` of numbers, with one row for each vector")
    return b"{}" if text is None else text.tobytes(), features


def split(body: Mapping[str, Any]) -> tuple[Mapping[str, Any], Floats] | None:
    """A body without its vectors, and their matrix. None unless they are arrays of one length."""
    if _is_matrix(features := body.get("features")):
        return _without_features(body), np.asarray(features, float)
    readings = body.get("readings")
    if not isinstance(readings, list) or not all(isinstance(one, dict) for one in readings):
        return None
    vectors = [one.get("features") for one in readings]
    if not all(map(_is_numeric, vectors)) or len({vector.shape for vector in vectors}) != 1:
        return None
    rest = {**body, "readings": [_without_features(one) for one in readings]}
    return (rest, matrix) if _is_matrix(matrix := np.array(vectors, float)) else None


def _without_features(fields: Mapping[str, Any]) -> dict[str, Any]:
    rest = dict(fields)
    del rest["features"]
    return rest


def _is_numeric(values: Any) -> bool:
    return type(values) is np.ndarray and values.dtype.kind in "fiu"


def _is_matrix(values: Any) -> bool:
    return _is_numeric(values) and values.ndim == 2
