"""The researcher: draft, search, revise, cite."""
