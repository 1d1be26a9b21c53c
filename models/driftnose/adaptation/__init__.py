"""Following drift without labels."""
