"""Every setting with its default. `docs/settings.md` explains them."""

from typing import Annotated, Literal, Self, get_args

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from patent_spark.settings.ingest import IngestSettings
from patent_spark.settings.patentability import PatentabilitySettings
from patent_spark.settings.section import Day, Listed, Section

Event = Literal[
    "commercial_license",
    "government_license",
    "any_license",
    "paper_license",
    "sale",
    "security_interest",
]
Effect = Literal["structural", "tfidf", "syntactic", "word_age", "parties"]
Share = Annotated[float, Field(ge=0, lt=1)]
Widths = Annotated[tuple[PositiveInt, ...], Listed]


class LabelSettings(Section):
    """What counts as the event, and when its clock runs."""

    event: Event = "commercial_license"
    origin: Literal["grant", "filing"] = "grant"
    data_end: Day | None = None
    censor_on: Day | None = None
    granted_from: Day | None = None
    match_applications: bool = True


class SplitSettings(Section):
    """Which grant dates train, validate and test."""

    validation_from: Day | None = None
    test_from: Day | None = None
    test_until: Day | None = None
    point_in_time: bool = True
    min_train_events: PositiveInt = 10
    min_held_out_events: PositiveInt = 1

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

    encoder: str = Field(default="lsa", min_length=1)
    dimensions: PositiveInt | None = None
    pooling: Literal["auto", "mean", "cls"] = "auto"
    max_tokens: PositiveInt | None = None
    precision: Literal["auto", "float32"] = "auto"


class FeatureSettings(Section):
    """Which inputs the models see, and how they are scaled."""

    drop: Annotated[tuple[Literal["text", "cpc", "assignees"], ...], Listed] = ()
    scaling: Literal["standard", "min_max"] = "standard"
    min_assignee_patents: PositiveInt = 3


class NetworkSettings(Section):
    """The sizes that the three neural models share."""

    encoder: Annotated[Widths, Field(min_length=1)] = (64,)
    head: Widths = (32,)
    cpc_width: PositiveInt = 16
    assignee_width: PositiveInt = 16
    dropout: Share = 0.3


class CoxSettings(Section):
    """The linear Cox model."""

    solver: Literal["lbfgs", "scikit-survival"] = "lbfgs"
    penalty: PositiveFloat | None = None
    ties: Literal["breslow", "efron"] = "breslow"
    top_assignees: NonNegativeInt = 100
    tolerance: PositiveFloat = 1e-9
    max_iterations: PositiveInt = 100


class DnnSettings(Section):
    """The three static classifiers."""

    account_for_censoring: bool = True
    calibrate: bool = True


class CureSettings(Section):
    """The Cox cure model."""

    warmup_epochs: NonNegativeInt = 3
    plateau_factor: Share = 0.5
    plateau_patience: NonNegativeInt = 3
    clip_norm: PositiveFloat = 5.0
    trapezoid_points: Annotated[tuple[PositiveInt, PositiveInt], Listed] | None = None
    calibrate: bool = True


class BoostedSettings(Section):
    """The gradient-boosted hazards."""

    max_trees: PositiveInt = 300
    depth: PositiveInt = 4
    learning_rate: PositiveFloat = 0.1


class TrainSettings(Section):
    """Which models are fitted, on how many workers, by what recipe."""

    models: Annotated[tuple[str, ...], Listed, Field(min_length=1)] = (
        "cox",
        "dnn",
        "deepsurv",
        "cure",
        "boosted",
        "deephit",
    )
    workers: PositiveInt = 1
    backend: Literal["horovod", "torch"] = "horovod"
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 42
    batch_size: PositiveInt | None = None
    learning_rate: PositiveFloat = 1e-3
    weight_decay: NonNegativeFloat | None = None
    max_epochs: PositiveInt = 50
    patience: PositiveInt = 5
    censored_per_event: PositiveFloat | None = 8.0
    sparse_updates: bool = True
    precision: Literal["auto", "float32"] = "auto"


class EvaluateSettings(Section):
    """The bootstrap."""

    resamples: Annotated[int, Field(ge=20, le=100_000)] = 1000
    seed: NonNegativeInt = 42


class AnswerSettings(Section):
    """The tables of comparables and candidates."""

    patents: NonNegativeInt | None = 50_000


class CheckpointSettings(Section):
    """How much embedding or training a failure may cost."""

    seconds: NonNegativeFloat = 300.0


class RetrainSettings(Section):
    """What the scheduled job accepts."""

    check_data: bool = True
    max_rows_lost: Share = 0.01
    min_recent_share: Share = 0.5
    max_source_lag_days: PositiveInt = 180
    max_recall_drop: Share = 0.02
    max_miscalibration: Annotated[float, Field(ge=1)] = 1.25


class MaintainSettings(Section):
    """What `maintain` keeps."""

    keep_hours: NonNegativeInt = 168


class SimulateSettings(Section):
    """The simulated corpus."""

    patents: Annotated[int, Field(ge=100, le=50_000_000)] = 20_000
    seed: NonNegativeInt = 1
    license_rate: Annotated[float, Field(gt=0, le=0.3)] = 0.04
    drift: Annotated[float, Field(ge=0, le=3)] = 0.0
    layout: Literal["patentsview", "bigquery"] = "patentsview"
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
    retrain: RetrainSettings = RetrainSettings()
    maintain: MaintainSettings = MaintainSettings()
    simulate: SimulateSettings = SimulateSettings()
