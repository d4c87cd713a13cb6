"""A set of artifacts -> one recording, with its secrets masked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from riverhead.artifacts.catalog import read_catalog
from riverhead.artifacts.files import MAX_ID_LENGTH, Artifact
from riverhead.artifacts.manifest import commonest, read_manifest
from riverhead.artifacts.request import variables_in
from riverhead.artifacts.results import RawResults, read_invocation
from riverhead.artifacts.secrets import Secrets
from riverhead.artifacts.trigger import read_trigger
from riverhead.domain.definitions import CatalogTable
from riverhead.domain.errors import ArtifactError
from riverhead.domain.runs import Recording

UNKNOWN_PROJECT = "unknown"


@dataclass(frozen=True)
class RecordingReader:
    project: str | None
    environment: str | None
    environ: Mapping[str, str]  # describes the job; empty if the process's variables are to be ignored
    secret_environ: Mapping[str, str]
    warn: Callable[[str], None]
    refuse: Callable[[str], None]
    known_vars: Sequence[Mapping[str, Any]] = field(default=())

    def read(self, artifacts: Sequence[Artifact]) -> Recording | None:
        """A file that cannot be read is refused, and the others still count."""
        bodies: list[tuple[Artifact, RawResults]] = []
        catalog: list[CatalogTable] = []
        for artifact in artifacts:
            with self._refusing():
                if artifact.kind == "catalog":
                    catalog += read_catalog(artifact)
                elif artifact.kind != "manifest":
                    bodies.append((artifact, artifact.load(RawResults)))

        # The manifest's compiled SQL holds the values of the vars that only the results name.
        variables = [mapping for _, raw in bodies for mapping in variables_in(raw.args or {})]
        secrets = Secrets(self.secret_environ, [*self.known_vars, *variables])
        manifest = None
        for artifact in artifacts:
            if artifact.kind == "manifest":
                with self._refusing():
                    manifest = read_manifest(artifact, secrets)
        if not (manifest or bodies or catalog):
            return None

        invocations = [read_invocation(a, raw, manifest, self.environ, secrets, self.warn) for a, raw in bodies]
        ids = [r.unique_id or "" for _, raw in bodies for r in raw.results] + [t.unique_id for t in catalog]
        package = commonest(unique_id.split(".")[1] for unique_id in ids if unique_id.count(".") > 1)
        own = [i.trigger for i in invocations if not manifest or i.invocation_id == manifest.invocation_id]
        trigger = own[-1] if own else read_trigger({}, artifacts[0].metadata.env or {}, self.environ, secrets)
        return Recording(
            project=(self.project or (manifest and manifest.project) or package or UNKNOWN_PROJECT)[:MAX_ID_LENGTH],
            environment=self.environment,
            manifest=manifest,
            invocations=tuple(sorted(invocations, key=lambda invocation: invocation.finished_at)),
            catalog=tuple(catalog),
            pull_request=trigger.is_pull_request,
        )

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except ArtifactError as error:
            self.refuse(str(error))
