"""Does a lesson from one task stop the same mistake in the next? See `__main__` to run it."""
