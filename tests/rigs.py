"""Small simulated data sets for the benchmark."""

import numpy as np

from driftnose.datasets.batches import Batch, Dataset
from driftnose.spreadsheet import write_csv
from tests.simulated import DIMENSION, gases


def batch(number, device=""):
    features, labels = gases(24, drift=number, seed=number)
    rows = np.arange(72)
    devices, amounts = np.full(72, device), np.full(72, np.nan)
    return Batch(str(number), features, labels, rows % 18, rows + 1, devices, amounts)


FLEET = Dataset("fleet", [batch(0, "north"), batch(2, "south"), batch(3, "north")])


def write_rig(path, dataset):
    header = ["device", "visit", "sample", "label", *(f"f{n}" for n in range(DIMENSION))]
    rows = (
        [device, part.name, f"{part.name}-{group}", label, *values]
        for part in dataset.batches
        for device, group, label, values in zip(
            part.devices, part.groups, part.labels, part.features.tolist(), strict=True
        )
    )
    write_csv(path, header, rows)
