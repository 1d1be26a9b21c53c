"""The default learner. docs/method.md describes it; `tracker.track` is one step of it."""
