"""Turn a set of artifacts into recordings, with their secrets masked."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from msgspec import Struct

from riverhead.artifacts.dbt_v2_log import log_beside, may_be_partial, with_logged_failures
from riverhead.artifacts.files import MAX_ID_LENGTH, Artifact
from riverhead.artifacts.log import RunLog
from riverhead.artifacts.manifest import most_common, read_manifest
from riverhead.artifacts.request import variables_in
from riverhead.artifacts.results import RawResults, read_invocation
from riverhead.artifacts.secrets import Secrets
from riverhead.artifacts.trigger import read_trigger
from riverhead.domain.definitions import BUILT_TYPES, CatalogTable, Column, Manifest
from riverhead.domain.errors import ArtifactError
from riverhead.domain.runs import Invocation, Recording
from riverhead.domain.values import as_number, as_text

UNKNOWN = "unknown"
# A file this much older than the newest beside it was left by another job.
_LEFT_OVER_AFTER = timedelta(hours=12)


@dataclass(frozen=True)
class RecordingReader:
    project: str | None
    environment: str | None
    environ: Mapping[str, str]  # describes the job; empty if the process's variables are to be ignored
    secret_environ: Mapping[str, str]
    warn: Callable[[str], None]
    refuse: Callable[[str], None]
    known_vars: Sequence[Mapping[str, Any]] = ()
    log: RunLog | None = None  # of the run that wrote the artifacts, if it was observed

    def read(self, artifacts: Sequence[Artifact]) -> list[Recording]:
        """Return one recording, plus one for each results file that was built for another target than the manifest.

        A file that cannot be read is reported through `refuse`, and the others still count.
        """
        # The manifest's compiled SQL holds the values of the vars that only the results name.
        variables = [mapping for artifact in artifacts for mapping in variables_in(artifact.args)]
        secrets = Secrets(self.secret_environ, [*self.known_vars, *variables])
        manifest, listing, catalog, bodies = None, None, list[CatalogTable](), []
        for artifact in _of_kind(artifacts, "manifest", "catalog"):
            with self._refusing():
                if artifact.kind == "manifest":
                    manifest, listing = read_manifest(artifact, secrets), artifact
                else:
                    catalog += read_catalog(artifact, secrets)
        for artifact in _of_kind(artifacts, "run_results", "sources"):  # last, since a manifest takes most memory
            with self._refusing():
                raw = artifact.load(RawResults)
                # dbt v2 writes empty run results for `source freshness`.
                if raw.results or artifact.kind == "sources" or (raw.args or {}).get("which") != "freshness":
                    bodies.append((artifact, raw))
        own = next((each for each, _ in bodies if listing and each.invocation_id == listing.invocation_id), None)
        is_partial = listing and may_be_partial(listing, self.log or log_beside(listing), own)
        if not (manifest or bodies or catalog):
            return []

        ids = [r.unique_id or "" for _, raw in bodies for r in raw.results] + [t.unique_id for t in catalog]
        package = most_common(unique_id.split(".")[1] for unique_id in ids if unique_id.count(".") > 1)
        project = (self.project or (manifest and manifest.project) or package or UNKNOWN)[:MAX_ID_LENGTH]
        newest = max(artifact.generated_at for artifact, _ in bodies) if bodies else None
        invocations, strays = [], []
        for artifact, raw in sorted(bodies, key=lambda body: body[0].generated_at):
            environ = {} if newest and newest - artifact.generated_at > _LEFT_OVER_AFTER else self.environ
            stray = manifest and manifest.invocation_id != artifact.invocation_id and _built_elsewhere(raw, manifest)
            invocation = read_invocation(artifact, raw, None if stray else manifest, environ, secrets, self.warn)
            if artifact.is_of_v2:
                invocation = with_logged_failures(invocation, manifest, self.log or log_beside(artifact), secrets)
            if stray:
                strays.append(self._stray(project, invocation, raw))
            else:
                invocations.append(invocation)

        triggers = [i.trigger for i in invocations if not manifest or i.invocation_id == manifest.invocation_id]
        trigger = triggers[-1] if triggers else read_trigger({}, artifacts[0].metadata.env or {}, self.environ, secrets)
        pull_request = trigger.is_pull_request
        main = Recording(project, self.environment, manifest, tuple(invocations), tuple(catalog), pull_request)
        return [main.without_manifest() if is_partial else main, *strays]

    def _stray(self, project: str, invocation: Invocation, raw: RawResults) -> Recording:
        built = (r.relation_name for r in raw.results if (r.unique_id or "").partition(".")[0] in BUILT_TYPES)
        places = Counter(name.rpartition(".")[0].replace('"', "").replace("`", "").lower() for name in built if name)
        return Recording(
            project,
            self.environment or (None if places else invocation.request.target_name or UNKNOWN),
            invocations=(invocation,),
            pull_request=invocation.trigger.is_pull_request,
            places=dict(places),
        )

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except ArtifactError as error:
            self.refuse(str(error))


def _of_kind(artifacts: Sequence[Artifact], *kinds: str) -> list[Artifact]:
    return [artifact for artifact in artifacts if artifact.kind in kinds]


def _built_elsewhere(raw: RawResults, manifest: Manifest) -> bool:
    """Return whether the results name other tables than the manifest does.

    That happens after `build -t dev` followed by `parse -t prod`.
    """
    votes = []
    for result in raw.results:
        if node := manifest.nodes.get(result.unique_id or ""):
            tested = manifest.nodes.get(node.definition.subject or "")
            tested_table = tested.definition.relation_name if tested and tested.definition.type == "model" else None
            if node.definition.relation_name and result.relation_name:
                votes.append(node.definition.relation_name != result.relation_name)
            elif tested_table and result.compiled_code:
                votes.append(tested_table not in result.compiled_code)
    return 2 * sum(votes) > len(votes)


class _RawColumn(Struct, gc=False):
    type: str | None = None
    index: Any = None
    comment: str | None = None


class _RawTable(Struct, gc=False):
    metadata: dict[str, Any] | None = None
    columns: dict[str, _RawColumn] | None = None


class _RawCatalog(Struct):
    nodes: dict[str, _RawTable]
    sources: dict[str, _RawTable] | None = None


def read_catalog(artifact: Artifact, secrets: Secrets) -> tuple[CatalogTable, ...]:
    raw = artifact.load(_RawCatalog)
    tables = []
    for unique_id, table in (raw.nodes | (raw.sources or {})).items():
        metadata = table.metadata or {}
        columns = sorted((table.columns or {}).items(), key=lambda item: as_number(item[1].index) or 0)
        tables.append(
            CatalogTable(
                unique_id=unique_id,
                generated_at=artifact.generated_at,
                database=as_text(metadata.get("database")),
                schema=as_text(metadata.get("schema")),
                name=as_text(metadata.get("name")),
                table_type=as_text(metadata.get("type")),
                columns=tuple(Column(name, c.type or None, c.comment or None) for name, c in columns),
            )
        )
    return secrets.mask(tuple(tables))
