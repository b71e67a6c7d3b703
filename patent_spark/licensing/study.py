"""A study: the models fitted on one version of the features, as stored in the workspace."""

from pathlib import Path
from typing import Self

from pydantic import Field

from patent_spark.errors import UserError
from patent_spark.licensing.labels.summary import FeaturesProvenance
from patent_spark.platform.files import read_json, write_json
from patent_spark.platform.provenance import Provenance, Record, require_current
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings

FORMAT_VERSION = 1


class StudyProvenance(FeaturesProvenance):
    features_version: int
    tables: dict[str, str]  # all that it was trained on, each as ID@VERSION


class ModelRun(Record):
    """One fitted model of a study."""

    run_id: str
    validation_c_index: float | None
    uses_history: bool = Field(validation_alias="looks_back", serialization_alias="looks_back")
    train_seconds: float


class Study(Record):
    provenance: StudyProvenance = Field(validation_alias="stamp", serialization_alias="stamp")
    run_id: str  # of the parent run in MLflow
    models: dict[str, ModelRun]

    @property
    def best(self) -> str:
        """The model with the highest C-index on the validation patents, allowing for chance.

        Those patents come just after training, before a fixed idea of each owner has gone stale.
        So a model that looks back wins unless another leads it by a standard error.
        """
        events = self.provenance.labels.splits["validation"].events
        error = (12 * events) ** -0.5  # as of the mean of so many uniform ranks
        return max(
            self.models,
            key=lambda name: (
                (self.models[name].validation_c_index or 0) + error * self.models[name].uses_history
            ),
        )

    def save(self, workspace: Workspace) -> None:
        """Make this the study that `evaluate` and `promote` take."""
        write_json(_latest(workspace), {"format_version": FORMAT_VERSION, "study": self.as_json()})

    @classmethod
    def latest(cls, workspace: Workspace) -> Self | None:
        stored = read_json(_latest(workspace), FORMAT_VERSION)
        return cls.model_validate(stored["study"]) if stored else None

    @classmethod
    def current(cls, workspace: Workspace, settings: Settings) -> Self:
        """The latest study. It is an error if there is none, or the data has changed since."""
        study = cls.latest(workspace)
        if study is None:
            raise UserError(
                f"{workspace.root} has no trained model. Run `patent-spark train` first."
            )
        require_current(workspace, study.provenance, settings, "train")
        return study


def model_name(event: str, settings: Settings) -> str:
    """The name of the registered model for this `label.event`."""
    return settings.registry.full_name(f"patent-spark-{event}")


def studies_folder(workspace: Workspace) -> Path:
    return workspace.root / f"studies{workspace.event_suffix}"


def model_folder(workspace: Workspace, study: Provenance, name: str) -> Path:
    """Where the model `name` of a study is kept."""
    return studies_folder(workspace) / study.recipe / name


def report_folder(workspace: Workspace) -> Path:
    """Where `report.html` and `metrics.json` are kept."""
    return workspace.root / "reports" / f"latest{workspace.event_suffix}"


def _latest(workspace: Workspace) -> Path:
    return studies_folder(workspace) / "latest.json"
