"""The prompts that an earlier release had. A project's override of one is passed over."""

GONE = ("find_rules",)
