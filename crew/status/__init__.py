"""Is it working? The figures that `reflexion status` and the page both show."""
