"""The only place that knows what an earlier release stored."""
