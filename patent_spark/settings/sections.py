"""Every setting with its default. `make docs` writes `docs/settings.md` from them."""

import re
from typing import Annotated, Literal, Self, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from patent_spark.settings.base import Day, Listed, Section, listed
from patent_spark.settings.ingest import IngestSettings
from patent_spark.settings.patentability import PatentabilitySettings
from patent_spark.settings.serve import ServeSettings

EVENTS = (
    "commercial_license",
    "government_license",
    "any_license",
    "paper_license",
    "sale",
    "security_interest",
    "lapse",
)
LAPSE_MODELS = ("renewal", "fee_calendar")
Effect = Literal["structural", "tfidf", "syntactic", "word_age", "parties"]
Share = Annotated[float, Field(ge=0, lt=1)]
Widths = Annotated[tuple[PositiveInt, ...], Listed]


class LabelSettings(Section):
    """What counts as the event, and when its clock runs."""

    event: str = Field(
        default="commercial_license",
        description="Or `government_license`, `any_license`, `paper_license`, `sale`, "
        "`security_interest`, `lapse`; or several, as `sale,lapse`",
    )
    origin: Literal["grant", "filing"] = Field(
        default="grant", description="Where the clock starts; or `filing`"
    )
    data_end: Day | None = Field(
        default=None,
        description="Later records are ignored. By default the last day before a hole in the "
        "records, so set it when you ingest only your own licences",
    )
    censor_on: Day | None = Field(
        default=None,
        description="A date after `label.data_end` up to which patents count as having had no "
        "event",
    )
    granted_from: Day | None = Field(default=None, description="Leave out earlier grants")
    match_applications: bool = Field(
        default=True, description="Also join by application and publication number"
    )
    while_in_force: bool = Field(
        default=True, description="A patent leaves the study on the day that it lapses or expires"
    )
    own_patents_only: bool = Field(
        default=False,
        description="Learn from and score only the patents of your own tables. Comparables and "
        "candidates still come from all",
    )

    @field_validator("event", mode="before")
    @classmethod
    def _known_events(cls, value: object) -> str:
        names = listed(value)
        if not (isinstance(names, list) and names and all(name in EVENTS for name in names)):
            raise ValueError(f"input should be one or several of {', '.join(EVENTS)}")
        return ",".join(dict.fromkeys(names))

    @property
    def events(self) -> list[str]:
        """A stage works on one of them at a time: see `Settings.for_event`."""
        return self.event.split(",")


class FeeSettings(Section):
    """The maintenance fees, as the USPTO has charged them since January 2025."""

    usd: Annotated[tuple[PositiveFloat, PositiveFloat, PositiveFloat], Listed] = Field(
        default=(2150.0, 4040.0, 8280.0),
        description="For a large entity, at 3.5, 7.5 and 11.5 years",
    )
    small_share: Share = Field(default=0.4, description="Of those amounts, for a small entity")
    micro_share: Share = Field(default=0.2, description="The same for a micro entity")


class SplitSettings(Section):
    """Which grant dates train, validate and test."""

    validation_from: Day | None = Field(
        default=None,
        description="The first grant date of validation. By default derived from the data",
    )
    test_from: Day | None = Field(
        default=None,
        description="The first grant date of the test. By default derived from the data",
    )
    test_until: Day | None = Field(
        default=None, description="The last grant date of the test. By default `label.data_end`"
    )
    point_in_time: bool = Field(
        default=True,
        description="Learn only from what was recorded before `split.test_from`. With `false`, "
        "records count by execution date",
    )
    min_train_events: PositiveInt = Field(default=10, description="Fewer is an error")
    min_held_out_events: PositiveInt = Field(
        default=1, description="The same for validation and for the test"
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.validation_from and self.test_from and self.validation_from >= self.test_from:
            raise ValueError("split.validation_from must be before split.test_from")
        for start in (self.validation_from, self.test_from):
            if start and self.test_until and self.test_until < start:
                raise ValueError("split.test_until must not be before the other split dates")
        return self


class TextSettings(Section):
    """How an abstract becomes a vector."""

    encoder: str = Field(
        default="lsa", min_length=1, description="Or a Hugging Face model's name or folder"
    )
    dimensions: PositiveInt | None = Field(
        default=None,
        description="Keep the first so many values. By default all, and up to 256 for `lsa`",
    )
    pooling: Literal["auto", "mean", "cls"] = Field(
        default="auto", description="The model's own; or `mean`, `cls`"
    )
    max_tokens: PositiveInt | None = Field(
        default=None, description="Cut abstracts shorter than the model's limit"
    )
    precision: Literal["auto", "float32"] = Field(
        default="auto", description="bfloat16 where the hardware has it; or `float32`"
    )


class FeatureSettings(Section):
    """Which inputs the models see, and how they are scaled."""

    drop: Annotated[tuple[Literal["text", "cpc", "assignees"], ...], Listed] = Field(
        default=(),
        description="Any of `text`, `cpc`, `assignees`, for an ablation. The history stays",
    )
    scaling: Literal["standard", "min_max"] = Field(default="standard", description="Or `min_max`")
    min_assignee_patents: PositiveInt = Field(
        default=3, description="Owners with fewer training patents share one embedding"
    )


class NetworkSettings(Section):
    """The sizes that the neural models share."""

    encoder: Annotated[Widths, Field(min_length=1)] = Field(
        default=(64,), description="Widths of the shared layers"
    )
    head: Widths = Field(default=(32,), description="Widths of each head")
    cpc_width: PositiveInt = Field(default=16, description="Of the CPC classes' embedding")
    assignee_width: PositiveInt = Field(default=16, description="Of the assignees' embedding")
    dropout: Share = Field(default=0.3, description="The share dropped after each layer")


class CoxSettings(Section):
    """The linear Cox model."""

    solver: Literal["lbfgs", "scikit-survival"] = Field(
        default="lbfgs", description="Or `scikit-survival`, for a design matrix of up to 2 GiB"
    )
    penalty: PositiveFloat | None = Field(
        default=None,
        description="L2, as scikit-survival's `alpha`. By default chosen on validation",
    )
    ties: Literal["breslow", "efron"] = Field(default="breslow", description="Or `efron`")
    top_assignees: NonNegativeInt = Field(default=100, description="Owners that get an indicator")
    tolerance: PositiveFloat = Field(
        default=1e-9, description="Stop when no coefficient's squared change exceeds it"
    )
    max_iterations: PositiveInt = Field(default=100, description="Of L-BFGS")


class DnnSettings(Section):
    """The three static classifiers."""

    account_for_censoring: bool = Field(
        default=True, description="Leave out patents too young for a horizon"
    )
    calibrate: bool = Field(
        default=True, description="Match the probabilities to the observed rates"
    )


class CureSettings(Section):
    """The Cox cure model."""

    warmup_epochs: NonNegativeInt = Field(
        default=3, description="Over which the learning rate rises"
    )
    plateau_factor: Share = Field(
        default=0.5, description="By which the rate is lowered after a plateau"
    )
    plateau_patience: NonNegativeInt = Field(default=3, description="Epochs that make a plateau")
    clip_norm: PositiveFloat = Field(default=5.0, description="Of the gradient")
    trapezoid_points: Annotated[tuple[PositiveInt, PositiveInt], Listed] | None = Field(
        default=None,
        description="Points a row in training and in validation, as `20,50`. By default one "
        "shared grid",
    )
    calibrate: bool = Field(
        default=True, description="Match the probabilities to the observed rates"
    )


class BoostedSettings(Section):
    """The gradient-boosted hazards."""

    max_trees: PositiveInt = Field(
        default=300, description="Boosting stops sooner when the held-out loss stops falling"
    )
    depth: PositiveInt = Field(default=4, description="Of each tree")
    learning_rate: PositiveFloat = Field(
        default=0.1, description="The share of each tree that is kept"
    )


class TrainSettings(Section):
    """Which models are fitted, on how many workers, by what recipe."""

    models: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = Field(
        default=("cox", "dnn", "deepsurv", "cure", "boosted", "deephit"),
        description="Which to fit. `label.event=lapse` has `renewal` and `fee_calendar` instead",
    )
    workers: PositiveInt | None = Field(
        default=None,
        description="One Spark task each. On a cluster the default is one for every 250,000 "
        "training patents, up to 8 and to the executors' task slots. In local mode it is one, "
        "which trains in the driver",
    )
    backend: Literal["horovod", "torch"] = Field(
        default="horovod",
        description="Or `torch`, through Spark's `TorchDistributor`, which dynamic allocation "
        "rules out",
    )
    seed: Annotated[int, Field(ge=0, lt=2**32)] = Field(
        default=42, description="Of weights, batches and trees"
    )
    batch_size: PositiveInt | None = Field(
        default=None,
        description="Patents a step, over all workers. By default a hundredth of an epoch, from "
        "64 to 4,096",
    )
    learning_rate: PositiveFloat = Field(default=1e-3, description="Adam's")
    weight_decay: NonNegativeFloat | None = Field(
        default=None,
        description="Adam's L2 term. By default 0.002, or 0.0001 with over two hidden layers",
    )
    max_epochs: PositiveInt = Field(
        default=50, description="Training stops sooner by `train.patience`"
    )
    patience: PositiveInt = Field(
        default=5, description="Epochs without a better validation loss before stopping"
    )
    censored_per_event: PositiveFloat | None = Field(
        default=8.0,
        description="Censored patents sampled in an epoch, at least 4,000 in all; `null` takes "
        "every one",
    )
    sparse_updates: bool = Field(
        default=True, description="Update only the assignees that a batch holds"
    )
    precision: Literal["auto", "float32"] = Field(
        default="auto",
        description="bfloat16 for large networks where the hardware has it; or `float32`",
    )


class EvaluateSettings(Section):
    """The bootstrap."""

    resamples: Annotated[int, Field(ge=20, le=100_000)] = Field(
        default=1000, description="For each interval"
    )
    seed: NonNegativeInt = Field(default=42, description="Of the resamples")


class AnswerSettings(Section):
    """The tables of comparables and candidates."""

    patents: NonNegativeInt | None = Field(
        default=50_000,
        description="The highest-scoring patents that get rows; `null` means all. `rank`, the "
        "API and the explorer answer for any patent",
    )


class CheckpointSettings(Section):
    """How much embedding or training a failure may cost."""

    seconds: NonNegativeFloat = Field(default=300.0, description="Between saves of progress")


class RegistrySettings(Section):
    """Where models are registered in MLflow."""

    namespace: str | None = Field(
        default=None,
        description="`CATALOG.SCHEMA`, which is put before every model's name. Unity Catalog "
        "needs it",
    )

    @model_validator(mode="after")
    def _two_parts(self) -> Self:
        if self.namespace and not re.fullmatch(r"[\w-]+\.[\w-]+", self.namespace):
            raise ValueError(
                f"registry.namespace cannot be {self.namespace!r}: write it as CATALOG.SCHEMA"
            )
        return self

    def full_name(self, name: str) -> str:
        """The name under which the registry keeps the model `name`."""
        return f"{self.namespace}.{name}" if self.namespace else name


class RetrainSettings(Section):
    """What the scheduled job accepts."""

    check_data: bool = Field(
        default=True, description="Set it to `false` once to accept data that is right"
    )
    max_rows_lost: Share = Field(
        default=0.01,
        description="Refuse data in which a table lost more than this share of its rows",
    )
    min_recent_share: Share = Field(
        default=0.5,
        description="Refuse data whose new events, or new patents with an abstract, CPC, "
        "assignee, filing date or claim count, fall under this share of the three "
        "years before, beyond chance",
    )
    max_source_lag_days: PositiveInt = Field(
        default=365,
        description="Refuse data whose last grant and last record have newly drifted further "
        "apart. PatentsView alone can be half a year behind",
    )
    max_recall_drop: Share = Field(
        default=0.02,
        description="Reject a challenger whose Recall@10% is lower by more, or lower with p "
        "under 0.05",
    )
    max_miscalibration: Annotated[float, Field(ge=1)] = Field(
        default=1.25,
        description="Reject a challenger whose predicted and observed events differ by more "
        "than this factor, widened by two standard errors",
    )


class MaintainSettings(Section):
    """What `maintain` keeps."""

    keep_hours: NonNegativeInt = Field(
        default=168,
        description="For which a file that is out of use, or a new model version, is kept",
    )
    keep_champions: NonNegativeInt = Field(
        default=3, description="The earlier champions that `rollback` can go back through"
    )


class SimulateSettings(Section):
    """The simulated corpus."""

    patents: Annotated[int, Field(ge=100, le=50_000_000)] = Field(
        default=20_000, description="From 100 to 50 million"
    )
    seed: NonNegativeInt = Field(default=1, description="The same seed gives the same corpus")
    license_rate: Annotated[float, Field(gt=0, le=0.3)] = Field(
        default=0.04, description="The share with a commercial licence by the data's end"
    )
    sale_rate: Annotated[float, Field(ge=0, le=0.5)] = Field(
        default=0.25, description="The chance that an average patent finds a buyer, if it is kept"
    )
    drift: Annotated[float, Field(ge=0, le=3)] = Field(
        default=0.0,
        description="The standard deviation of each owner's wandering log appetite for licensing",
    )
    layout: Literal["patentsview", "bigquery"] = Field(
        default="patentsview",
        description="With the assignment dataset; or `bigquery`, with assignment XML",
    )
    applications: int = Field(
        default=0, ge=0, le=10_000_000, description="Applications to write as well"
    )
    effects: Annotated[tuple[Effect, ...], Listed] = Field(
        default=get_args(Effect),
        description="What decides their outcomes: any of `structural`, `tfidf`, `syntactic`, "
        "`word_age` and `parties`",
    )
    shuffle_outcomes: bool = Field(default=False, description="Deal their outcomes out at random")
    application_length: Literal["short", "realistic"] = Field(
        default="short", description="`short`, or `realistic` for about 80 kB of text each"
    )


class Settings(Section):
    """All settings, by section."""

    ingest: IngestSettings = IngestSettings()
    label: LabelSettings = LabelSettings()
    fees: FeeSettings = FeeSettings()
    split: SplitSettings = SplitSettings()
    text: TextSettings = TextSettings()
    features: FeatureSettings = FeatureSettings()
    network: NetworkSettings = NetworkSettings()
    cox: CoxSettings = CoxSettings()
    dnn: DnnSettings = DnnSettings()
    cure: CureSettings = CureSettings()
    boosted: BoostedSettings = BoostedSettings()
    train: TrainSettings = TrainSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    answers: AnswerSettings = AnswerSettings()
    patentability: PatentabilitySettings = PatentabilitySettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    registry: RegistrySettings = RegistrySettings()
    retrain: RetrainSettings = RetrainSettings()
    serve: ServeSettings = ServeSettings()
    maintain: MaintainSettings = MaintainSettings()
    simulate: SimulateSettings = SimulateSettings()

    def for_event(self, event: str) -> Self:
        """The same settings, with this event alone as `label.event`, and models that suit it."""
        is_lapse, label = event == "lapse", {"event": event}
        changed: dict[str, Section] = {}
        if is_lapse and self.label.origin != "grant":
            label["origin"] = "grant"  # from which the fees fall due
        models = tuple(name for name in self.train.models if (name in LAPSE_MODELS) == is_lapse)
        if models != self.train.models:
            usual = LAPSE_MODELS if is_lapse else TrainSettings().models
            changed["train"] = self.train.model_copy(update={"models": models or usual})
        if label != {"event": self.label.event}:
            changed["label"] = self.label.model_copy(update=label)
        return self.model_copy(update=changed)
