"""Settings for the patentability models."""

from typing import Annotated, Literal

from pydantic import Field

from patent_spark.settings.base import Day, Listed, Section

Part = Literal["abstract", "first_claim", "claims", "description"]


class PatentabilitySettings(Section):
    """Will an application be granted: features, models and their validation."""

    main_part: Annotated[tuple[Part, ...], Listed] = Field(
        default=("abstract", "first_claim"),
        min_length=1,
        description="What is parsed: any of `abstract`, `first_claim`, `claims`, `description`",
    )
    rare_below: int = Field(
        default=3,
        ge=1,
        le=100,
        description="A word has an age once this many earlier filings have used it",
    )
    encoder: str = Field(
        default="lsa",
        min_length=1,
        description="The embeddings of `best`: `lsa`, fitted in each fold; a hub name; or a folder",
    )
    tfidf_words: int = Field(
        default=2000,
        ge=1,
        le=100_000,
        description="The words of highest document frequency in TF-IDF",
    )
    penalty: float = Field(
        default=1.0, gt=0, description="The L2 penalty of the paper's models, or 1/C"
    )
    decision_years: float = Field(
        default=4.0,
        gt=0,
        le=30,
        description="Years after filing at which an outcome counts as known, if it has no date",
    )
    folds: int = Field(default=10, ge=2, le=100, description="Random folds, and folds by applicant")
    test_from: Day | None = Field(
        default=None,
        description="The first filing date of the later years. By default, that of the last whole "
        "years that hold a fifth of the labelled applications",
    )
    max_rows: int = Field(
        default=300_000,
        ge=100,
        description="The most labelled applications to fit on; more are sampled",
    )
    seed: int = Field(
        default=42, ge=0, lt=2**31, description="Of the folds, the sample and the intervals"
    )
