"""Lessons from beyond the project: the user's personal ones, and the team's."""
