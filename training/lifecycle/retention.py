"""Which registered versions, table versions and fitted state are still needed."""

import time
from collections import defaultdict
from typing import Any

from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

from patent_spark.catalogue.columns import FEATURISER_FILE
from patent_spark.catalogue.contents import Contents
from patent_spark.licensing.features.featuriser import Featuriser, featuriser_file
from patent_spark.licensing.labels.summary import FeaturesProvenance
from patent_spark.licensing.scoring.provenance import ScoresProvenance
from patent_spark.licensing.study import Study, studies_folder
from patent_spark.platform.leases import remove_all_but
from patent_spark.platform.workspace import Workspace
from patent_spark.settings.sections import EVENTS, MaintainSettings
from training.lifecycle.registry import champion_version, own_versions, replaced_version, tables_of
from training.lifecycle.tracking import Tracker


def delete_old_versions(tracker: Tracker, limits: MaintainSettings) -> list[Any]:
    """Delete this workspace's rejected challengers and its oldest champions, and return them.

    A version stays if it has an alias, is new, or is one that `rollback` can still reach.
    """
    own_tables = {table.current().table_id for table in tracker.workspace.all_tables()}
    versions, new_since = list(own_versions(tracker)), time.time() - 3600 * limits.keep_hours
    reachable = {
        (name, version.version)
        for name in {version.name for version in versions}
        for version in _champions(tracker, name, limits.keep_champions)
    }
    old = [
        version
        for version in versions
        if any(identity.partition("@")[0] in own_tables for identity in tables_of(version).values())
        and not version.aliases
        and (version.name, version.version) not in reachable
        and version.creation_timestamp / 1000 < new_since
    ]
    # One artifact can be registered under two names.
    needed = {version.source for version in versions if version not in old}
    for version in old:
        if version.source not in needed:  # first, so that a rerun finds what a kill left
            run, _, artifact = version.source.rpartition("/")
            get_artifact_repository(run, tracker.workspace.tracking_uri).delete_artifacts(artifact)
            needed.add(version.source)
        tracker.client.delete_model_version(version.name, version.version)
    return old


def versions_trained_on(tracker: Tracker) -> defaultdict[str, set[int]]:
    """By a table's id, the versions that a registered model or a latest study was trained on."""
    identities = [i for version in own_versions(tracker) for i in tables_of(version).values()]
    for study in filter(None, map(Study.latest, _every_event(tracker.workspace))):
        identities += study.provenance.tables.values()
    pinned = defaultdict(set)
    for table_id, _, number in (identity.partition("@") for identity in identities):
        pinned[table_id].add(int(number))
    return pinned


def delete_unused_folders(workspace: Workspace) -> int:
    """The studies, catalogues, champions' copies and fitted encoders that nothing names."""
    deleted, bundles, featurisers = 0, set(), set()
    if catalogue := Contents.latest(workspace):
        folder = catalogue.folder(workspace)
        deleted += remove_all_but(folder.parent, [folder.name])
        featurisers |= {folder / part / FEATURISER_FILE for part in catalogue.parts}
        named = (part.about.get("bundle", "") for part in catalogue.parts.values())
        bundles |= {name.rpartition("/")[2] for name in named}
    for own in _every_event(workspace):
        if study := Study.latest(own):
            deleted += remove_all_but(studies_folder(own), [study.provenance.recipe])
            featurisers.add(featuriser_file(own, study.provenance.featuriser))
        if features := own.table("features").last_commit():
            featurisers.add(featuriser_file(own, FeaturesProvenance.of(features).featuriser))
        if scores := ScoresProvenance.latest(own):
            bundles |= {bundle.name for bundle in scores.bundles(own)}
    deleted += remove_all_but(workspace.root / "champions", bundles)
    encoders = {str(Featuriser.load(file).encoder) for file in featurisers if file.exists()}
    # A downloaded encoder stays: there are few, and embedding with one takes hours.
    deleted += remove_all_but(workspace.root / "encoders", encoders, "lsa-*")
    deleted += remove_all_but(workspace.root / "encoders", (), ".*")  # left by a killed command
    names = {file.name for file in featurisers}
    for file in workspace.root.glob("featurisers/*"):
        if file.name not in names:
            file.unlink()
    return deleted


def _champions(tracker: Tracker, name: str, earlier: int) -> list[Any]:
    """The champion, and so many of those before it."""
    found = [champion_version(tracker, name)]
    while found[-1] and len(found) <= earlier:
        found.append(replaced_version(tracker, found[-1]))
    return list(filter(None, found))


def _every_event(workspace: Workspace) -> list[Workspace]:
    """Also the events that `label.event` has dropped, whose results stay for its return."""
    return [workspace, *(workspace.for_event(event, ()) for event in EVENTS)]
