"""Wrong commands: a command fails, and a like one works with no edit between. No model is asked.

`series` finds such pairs, `replacements` says what one teaches, `forms` recognises the failing form
when it comes again, and `known` keeps what this machine has learned.
"""
