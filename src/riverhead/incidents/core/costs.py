"""The cost of each assumption. Grouping looks for the cheapest explanation of all findings.

A finding joins a cause only if the link costs less than a fault of its own would, so `UNSEEN_FAULT` is the bar
that every link must stay under.
"""

# Believing in a cause.
UNSEEN_FAULT = 3.0
UNSEEN_LOSS = 3.2  # rows vanish less often than a key goes wrong
HINTED_FAULT = 2.5  # a row count or an error message points at it
PROVED = 0.1  # queries have shown it
EDIT = 0.75
SHARED_EDIT = 1.25  # of a macro or package: more expensive than one model's edit, cheaper than two
CHANGED_SQL = 1.5  # the compiled SQL differs, for no reason that the manifest shows
UPGRADE = 2.0
LOST_CONNECTION = 2.5
SEVERAL_JOBS = 6.0  # more expensive than two missed jobs, cheaper than three
ONLY_IF_SEEN = 1_000.0  # believed only if another finding points at it
SAME_DENIAL = 3.5  # more expensive than one node's own error, cheaper than two

# Believing that a cause reaches a finding. A path costs as much as its weakest step.
CERTAIN = 0.0
LIKELY = 0.5
PLAUSIBLE = 1.25
POSSIBLE = 2.0
STEP = 0.001  # of equally good causes, the nearest wins
