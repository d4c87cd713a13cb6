"""The cost of each assumption. Grouping looks for the cheapest explanation of all findings.

A finding joins a cause only if the link costs less than a fault of its own would, so `UNSEEN_FAULT` is the bar
that every link must stay under.
"""

from riverhead.domain.incidents import DATA_ASPECTS, Suspect

# Believing in a cause.
UNSEEN_FAULT = 3.0
UNSEEN_ROWS = 3.2  # rows come or go less often than a key goes wrong
HINTED_FAULT = 2.5  # a row count or an error message points at it
ONLY_SOURCE = 2.45  # a change downstream does not explain it, and this one source does
OUTAGE = 2.25  # several tables of a source stopped together, which explains each better than its own stop
PROVED = 0.1  # queries have shown it
ALSO_PROVED = 0.15  # what several proved causes share: more expensive than one of them, cheaper than two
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


def is_credible_data_fault(suspect: Suspect) -> bool:
    """Return whether a suspect is bad data that could explain its finding without further evidence."""
    return suspect.aspect in DATA_ASPECTS and suspect.prior < ONLY_IF_SEEN and suspect.link <= PLAUSIBLE
