"""Alembic migrations of the driftnose database. `driftnose serve` runs them at start."""
