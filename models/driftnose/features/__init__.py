"""Feature vectors from raw sensor traces."""
