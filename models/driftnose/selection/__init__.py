"""Which readings to ask an expert about."""
