"""The driftnose service: one folder a feature, each with its routes, schemas and logic."""
