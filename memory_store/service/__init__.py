"""The resident process that keeps the user's indexes warm, and its client."""
