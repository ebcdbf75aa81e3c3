"""What `reflexion learn` does: it reads the past, and proposes lessons from it.

`conversations` reads each host's transcripts, and hands their commands to `commands`. `reviews`
fetches review comments. What people wrote in either is a `Remark`, which `reading` shows to a
model. `filing` puts all that is found into the inbox.
"""
