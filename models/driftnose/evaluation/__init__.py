"""Fair comparisons of drift methods: protocols, scores and the report."""
