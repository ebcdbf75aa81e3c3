"""Before work is handed back, do what the person would do: guards, checks and the reviewer.

`verdict.gate` serves the run loop, the stop hook and `reflexion review`.
"""
