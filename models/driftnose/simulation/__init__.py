"""A simulated electronic nose, for demos and tests. Nothing here is a measurement."""

from driftnose.simulation.nose import GASES, Exposure, SimulatedNose

__all__ = ["GASES", "Exposure", "SimulatedNose"]
