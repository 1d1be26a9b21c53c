"""Small simulated data sets for the benchmark."""

from dataclasses import replace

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


def measured(number, device=""):
    """A batch whose responses grow with the root of the amount. Every ninth amount is missing."""
    part, amounts = batch(0, device), np.random.default_rng(number).uniform(20, 200, 72)
    features = gases(24, seed=number)[0] * amounts[:, None] ** 0.5 * 0.8**number
    amounts[8::9] = np.nan
    return replace(part, name=str(number), features=features, amounts=amounts)


MEASURED = Dataset("measured", [measured(0, "north"), measured(1, "south"), measured(2, "north")])


def write_rig(path, dataset):
    header = ["device", "visit", "sample", "label", "amount", *(f"f{n}" for n in range(DIMENSION))]
    rows = (
        [
            device,
            part.name,
            f"{part.name}-{group}",
            label,
            None if np.isnan(amount) else amount,
            *values,
        ]
        for part in dataset.batches
        for device, group, label, amount, values in zip(
            part.devices,
            part.groups,
            part.labels,
            part.amounts.tolist(),
            part.features.tolist(),
            strict=True,
        )
    )
    write_csv(path, header, rows)
