"""The stored form of models and learner state: named arrays plus JSON, and never a pickle."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy

Bundle = Mapping[str, Any]
_JSON = "__json__"


def pack(bundle: Bundle) -> bytes:
    """Write numeric arrays as safetensors, and every other value as JSON beside them."""
    # safetensors writes an array's buffer as it lies, whatever its strides.
    arrays = {k: np.array(v, order="C") for k, v in bundle.items() if isinstance(v, np.ndarray)}
    rest = json.dumps({k: v for k, v in bundle.items() if k not in arrays}, sort_keys=True)
    return safetensors.numpy.save({**arrays, _JSON: np.frombuffer(rest.encode(), np.uint8)})


def unpack(data: bytes) -> dict[str, Any]:
    """Read what `pack` wrote."""
    arrays = safetensors.numpy.load(data)
    return json.loads(arrays.pop(_JSON).tobytes()) | arrays
