"""What forms and addresses may hold."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, model_validator

from patent_spark.patentability.names import MODELS

MAX_TEXT = 300
MAX_DRAFT_MB = 1


def _subclass(text: str) -> str:
    """A whole code stands for its subclass."""
    code = re.sub(r"\s", "", text).upper()[:4]
    if not re.fullmatch(r"[A-Z](\d\d?|\d\d[A-Z])?", code):
        raise ValueError("Give a section, a class or a subclass, such as H, H04 or H04L")
    return code


def _model(name: str) -> str:
    if name not in MODELS:
        raise ValueError(f"Give one of {', '.join(MODELS)}")
    return name


Text = Annotated[str, Field(max_length=MAX_TEXT)]
Year = Annotated[int, Field(ge=1790, le=2200)]
Class = Annotated[Text, AfterValidator(_subclass), Field(examples=["H", "H04", "H04L"])]
Model = Annotated[str, AfterValidator(_model), Field(examples=list(MODELS))]


class Fields(BaseModel):
    """A form sends its empty fields too, and they mean nothing."""

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = {k: v.strip() if isinstance(v, str) else v for k, v in given.items()}
        return {name: value for name, value in given.items() if value not in ("", None)}
