"""Databases made by released versions, from simulated data, each with what it answered."""

from pathlib import Path

FOLDER = Path(__file__).parent
