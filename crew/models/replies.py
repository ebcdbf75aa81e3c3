"""The base of the replies that have fields: asked for strictly, and read leniently."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_FIELD_CHARS = 1000
SENTENCE_CHARS = 180
MIN_REQUIRED_CHARS = 30  # asked of a field that has no default


def _require_every_field(schema: dict[str, Any]) -> None:
    """Make the schema strict. The defaults still apply when a reply is read."""
    schema["required"] = list(schema["properties"])
    schema["additionalProperties"] = False
    for field in schema["properties"].values():
        field.pop("default", None)


class Fields(BaseModel):
    model_config = ConfigDict(json_schema_extra=_require_every_field)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, reply: object) -> object:
        return {
            name: _one_line(value) if isinstance(value, str) else value
            for name, value in given_fields(reply).items()
        }


def given_fields(reply: object) -> dict[str, Any]:
    """Return the fields of a reply that are not null, with their names in lower case."""
    if not isinstance(reply, dict):
        raise ValueError("it is not a JSON object")
    return {name.lower(): value for name, value in reply.items() if value is not None}


def _one_line(text: str) -> str:
    """Return the text on one line, without a last sentence that was cut off."""
    # A server that enforces the length cuts there, even in the middle of a word.
    if len(text) == SENTENCE_CHARS and ". " in text:
        whole_sentences, _, _ = text.rpartition(". ")
        text = f"{whole_sentences}."
    return " ".join(text.split())[:MAX_FIELD_CHARS]


def sentence(default: Any = ..., length: int = SENTENCE_CHARS) -> Any:
    """Declare a short text field. The lengths guide the model; a reply outside them is read too."""
    shortest = MIN_REQUIRED_CHARS if default is ... else 0
    return Field(default, json_schema_extra={"minLength": shortest, "maxLength": length})


def sentence_or_none() -> Any:
    """Declare a `sentence` for which a grammar or a strict provider also allows "none"."""
    return Field("", json_schema_extra=_whole_or_none)


def _whole_or_none(field: dict[str, Any]) -> None:
    del field["type"]
    whole = {"type": "string", "minLength": MIN_REQUIRED_CHARS, "maxLength": SENTENCE_CHARS}
    field["anyOf"] = [whole, {"type": "string", "enum": ["none"]}]
