"""Watching a device and its models."""
