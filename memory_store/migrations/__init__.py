"""The only place that knows what an earlier release stored."""

# Template variables that a project's own tasks.yaml may still name, with the value that they keep.
RETIRED_VARIABLES = {"alone": False}
