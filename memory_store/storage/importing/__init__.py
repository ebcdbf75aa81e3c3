"""Reads a person's Markdown file of rules. `plan.import_file` is the way in.

Code reads structure and labels. What unlabelled text means is left to a model or a person.
"""
