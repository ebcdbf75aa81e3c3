"""The small notations inside a lesson's fields. Pure."""
