"""The shape of each JSON reply, for OpenAPI. Views return plain dicts, which tests check."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Labelled(Shape):
    simulated: bool = Field(description="Whether it comes from simulated data")


class Problem(Labelled):
    error: str
    detail: str


class Party(Shape):
    name: str
    count: int


class Licensing(Labelled):
    meaning: str
    event: str
    as_of: date = Field(description="The probabilities are counted from this day")
    model: str
    model_version: int


class Chances(Shape):
    p_1y: float | None = Field(description="The probability of a recorded event within a year")
    p_3y: float | None
    p_5y: float | None


class Scored(Chances):
    percentile: float | None = Field(description="Of `p_3y` among all scored patents")


class EventScore(Scored):
    no_score: str | None = Field(None, description="Why it has no score")


class ListedPatent(Scored):
    events: dict[str, EventScore] = Field(description="The scores for each event of the workspace")
    patent_id: str
    title: str | None
    grant_date: date
    owner: str | None = Field(description="The first of `owners`")
    owners: list[str]
    subclass: str | None
    status: Literal["in_force", "unverified", "lapsed", "expired"] | None = Field(
        description="`unverified` where a fee fell due and no source says whether it was paid"
    )
    ended_on: date | None
    expires_on: date | None
    next_fee_due: date | None
    next_fee_usd: float | None
    entity_size: str | None
    no_score: str | None = Field(description="Why it has no score")


class Reason(Shape):
    factor: str
    text: str
    times: float = Field(description="`p_3y` over what it would be if this factor were typical")


class Comparable(Shape):
    rank: int
    comparable_id: str
    title: str | None
    similarity: float
    counterparty: str | None
    executed_on: date
    record_id: str


class Candidate(Shape):
    rank: int
    candidate: str
    strength: float
    licensed: int
    bought: int
    cited: int
    example_act: str
    example_id: str
    example_executed_on: date | None
    example_record_id: str | None


class Explained(Scored, Licensing):
    events: dict[str, EventScore] = Field(description="The scores for each event of the workspace")
    reasons: list[Reason]
    comparables: list[Comparable]
    candidates: list[Candidate]


class Conveyance(Shape):
    record_id: str
    kind: str
    convey_text: str | None
    executed_on: date
    recorded_on: date
    assignors: list[str] | None
    assignees: list[str] | None


class Patent(ListedPatent, Explained):
    application_id: str | None
    filing_date: date | None
    abstract: str | None
    cpc: list[str] | None
    assignees: list[str] | None
    subclass_mean: Chances
    conveyances: list[Conveyance]


class OtherRow(Scored):
    row: int
    label: str
    note: str


class Upload(Shape):
    name: str
    rows: int
    other_count: int = Field(description="Rows that name no patent of the workspace")
    others: list[OtherRow]


class Paged(Labelled):
    filters: dict[str, Any]
    count: int
    pages: int


class Shortlist(Paged, Licensing):
    skipped: int
    patents: list[ListedPatent]
    similar_owners: list[Party]
    upload: Upload | None
    limits: dict[str, int]


class ListedApplication(Shape):
    application_id: str
    title: str | None
    filing_date: date | None
    outcome: str
    applicant: str | None


class Claim(Shape):
    number: int
    level: int
    depends_on: list[int]
    text: str


class Distribution(Shape):
    count: int
    mean: float | None
    median: float | None
    shares: list[float] = Field(description="In each bin; the outer two hold all beyond them")


class Histograms(Shape):
    edges: list[float]
    granted: Distribution
    rejected: Distribution


class Application(ListedApplication, Labelled):
    outcome_inferred: bool | None
    decided_on: date | None
    abstract: str | None
    language: str | None
    ipc: list[str] | None
    firm: str | None
    examiner: str | None
    scores: dict[str, float] = Field(description="The probability of a grant, by model")
    features: dict[str, float | None]
    histograms: dict[str, Histograms]
    claim_tree: list[Claim]


class Numbered(Shape):
    kind: Literal["patent", "application"]
    number: str
    title: str | None
    url: str


class Search(Labelled):
    q: str
    numbered: list[Numbered]
    licensing: Licensing | None
    owners: list[Party]
    patents: list[ListedPatent]
    applicants: list[Party]
    applications: list[ListedApplication]


class Group(Distribution):
    chosen_by: dict[str, Any]
    interval: list[float] | None = Field(description="95%, of the mean")
    similar_names: dict[str, list[Party]]


class Groups(Labelled):
    score: Literal["licensing", "patentability"]
    licensing: Licensing | None
    filters: dict[str, Any]
    edges: list[float]
    groups: list[Group]
    difference: float | None = Field(description="The first mean less the second")
    difference_interval: list[float] | None
    largest: dict[str, list[Party]]


class PartyRecord(Party):
    grant_ratio: float
    grant_ratio_low: float
    grant_ratio_high: float
    predicted_ratio: float
    granted_score: float | None
    granted_score_low: float | None
    granted_score_high: float | None
    rejected_score: float | None
    rejected_score_low: float | None
    rejected_score_high: float | None
    verdict: Literal["above", "below", "in_line"]


class Parties(Paged):
    role: Literal["firm", "examiner"]
    model: str
    rows: list[PartyRecord]


class Factor(Shape):
    feature: str
    label: str
    value: float | None
    contribution: float = Field(description="To the log odds of `best`, against the average")


class DraftGrant(Labelled):
    scores: dict[str, float]
    factors: list[Factor]


class Draft(Labelled):
    limits: dict[str, int]
    licensing: Explained | None
    patentability: DraftGrant | None
    notes: list[str]


class TableSize(Shape):
    rows: int
    written_on: date


class LicensingOverview(Licensing):
    quality: list[str] = Field(description="Of the latest study's best model")
    quality_is_of_these_scores: bool
    highest: list[ListedPatent]
    largest_owners: list[Party]


class PatentabilityOverview(Labelled):
    quality: list[str]
    notes: list[str]
    newest: list[ListedApplication]


class Home(Labelled):
    tables: dict[str, TableSize]
    licensing: LicensingOverview | None
    patentability: PatentabilityOverview | None
