"""Walk upstream in a time that does not grow with the depth of the project.

Near a finding, a trail visits every table. Beyond that it jumps between landmarks, which are the tables where a fault
is likely to begin or a trail may end. All findings share those jumps.
"""

import heapq
from collections.abc import Iterable

from riverhead.incidents.core.costs import CERTAIN, POSSIBLE
from riverhead.incidents.core.evidence import NEAR, Evidence
from riverhead.incidents.core.leads import Fault, Lead, clears, upstream_leads


class Trails:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        # These are keyed by places, which are leads without a path, and hold leads that start from there.
        self._steps: dict[Lead, list[Lead]] = {}
        self._jumps: dict[Lead, list[Lead]] = {}
        self._landmarks: dict[Lead, bool] = {}
        self._tables: dict[str, dict[str, int]] = {}

    def after(self, lead: Lead) -> Iterable[Lead]:
        """Return the leads to look at next."""
        place = _place(lead)
        following = self._steps_from(place) if lead.distance < NEAR else self._jumps_from(place)
        return [_continued(lead, each) for each in following]

    def tables_above(self, node: str) -> dict[str, int]:
        """Return a node, the nodes just upstream of it and the landmarks beyond, each with its distance."""
        if node not in self._tables:
            found, queue = dict[str, int](), [Lead(POSSIBLE, 0, node, Fault.UNKNOWN)]
            while queue:
                lead = heapq.heappop(queue)
                if lead.node not in found:
                    found[lead.node] = lead.distance
                    for following in self.after(lead):
                        heapq.heappush(queue, following)
            self._tables[node] = found
        return self._tables[node]

    def failing_above(self, node: str) -> dict[str, int]:
        """Return those of `tables_above` that have a finding."""
        return {key: distance for key, distance in self.tables_above(node).items() if self.evidence.is_failing(key)}

    def _steps_from(self, place: Lead) -> list[Lead]:
        if place not in self._steps:
            self._steps[place] = list(upstream_leads(place, self.evidence.lineage))
        return self._steps[place]

    def _jumps_from(self, start: Lead) -> list[Lead]:
        """Return the next landmarks, each by its best path. This does not recurse, since a project can be very deep."""
        stack, entered = [start], set()
        while stack:
            place = stack.pop()
            if place in self._jumps:
                continue
            steps = self._steps_from(place)
            if place not in entered:
                entered.add(place)
                ahead = (each for each in map(_place, steps) if each not in entered and not self._is_landmark(each))
                stack += [place, *ahead]
                continue
            paths: list[Lead] = []
            for step in steps:
                beyond = (_continued(step, jump) for jump in self._jumps.get(_place(step), ()))
                paths += [step] if self._is_landmark(_place(step)) else beyond
            self._jumps[place] = list({_place(path): path for path in sorted(paths, reverse=True)}.values())
        return self._jumps[start]

    def _is_landmark(self, place: Lead) -> bool:
        if place not in self._landmarks:
            evidence, steps = self.evidence, self._steps_from(place)
            weakest = (lead._replace(link=POSSIBLE) for lead in (place, *steps))  # these are the easiest to clear
            may_end = not steps or any(clears(test, lead) for lead in weakest for test in evidence.passed(lead.node))
            self._landmarks[place] = may_end or evidence.stands_out(place.node)
        return self._landmarks[place]


def _place(lead: Lead) -> Lead:
    return Lead(CERTAIN, 0, lead.node, lead.kind, lead.column, lead.probe)


def _continued(lead: Lead, path: Lead) -> Lead:
    link, via = (path.link, path.via) if path.link > lead.link else (lead.link, lead.via)
    return Lead(link, lead.distance + path.distance, path.node, path.kind, path.column, path.probe, via)
