"""What `reflexion learn` does: it finds what people and builds have had to say more than once.

`past` goes through the conversations, and hands their commands to `commands` and `builds`.
`reviews` fetches reviews. What people wrote in either is a `Remark`. `passages` shortens the
remarks for a model, and `cures` turns the groups that it names into proposals.
"""
