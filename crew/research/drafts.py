"""The replies that the researcher asks a model for.

These classes have no docstrings, because Pydantic would send them to the model in the schema.
"""

from typing import Annotated, Any

from pydantic import BaseModel, Field, WithJsonSchema, create_model, model_validator
from pydantic.json_schema import SkipJsonSchema

from crew.models.replies import MIN_REQUIRED_CHARS, Fields, given_fields, sentence
from crew.research.results import SearchResult, encodable
from crew.research.sources import MAX_QUERIES
from memory_store.recall.query import words
from memory_store.redact import redact

# What the schema asks for.
ANSWER_CHARS = 1800
CRITIQUE_CHARS = 200
QUERY_CHARS = 80
SMALL_MODEL_CITATIONS = 3

# What is kept of a reply that ignores the schema.
MAX_TEXT_CHARS = 8_000
MAX_CITATIONS = 50
MAX_CITATION_CHARS = 600

# The lines that a small model may quote.
MAX_QUOTES = 4
MAX_QUOTE_CHARS = 200
MIN_SHARE_OF_BEST = 0.75  # of the question's words that the best line has

_ONE_TEXT = {"type": "string", "maxLength": ANSWER_CHARS}


class _Prose(Fields):
    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, reply: object) -> object:
        """Replaces Fields._tidy, which would shorten a text and join its lines."""
        fields = given_fields(reply)
        if isinstance(fields.get("answer"), str):  # one paragraph, with its sources beside it
            fields["answer"] = [{"text": fields["answer"], "citations": fields.get("citations")}]
        for name, value in fields.items():
            if isinstance(value, str):
                fields[name] = encodable(redact(value).strip()[:MAX_TEXT_CHARS])
            elif name == "citations" and isinstance(value, list):
                fields[name] = [str(cited)[:MAX_CITATION_CHARS] for cited in value[:MAX_CITATIONS]]
        return fields


class Paragraph(_Prose):
    text: str
    # Asked for as numbers. An address in their place is read too, and checked.
    citations: list[str] = Field([], json_schema_extra={"items": {"type": "integer"}})


class Draft(_Prose):
    answer: Annotated[list[Paragraph], WithJsonSchema(_ONE_TEXT)]
    missing: str = sentence("", CRITIQUE_CHARS)
    superfluous: str = sentence("", CRITIQUE_CHARS)
    queries: list[str] = Field(
        [],
        json_schema_extra={
            "maxItems": MAX_QUERIES,
            "items": {"type": "string", "maxLength": QUERY_CHARS},
        },
    )
    complete: SkipJsonSchema[bool] = False


# A base class of its own puts this field first, so that a model quotes before it answers.
class _Evidence(BaseModel):
    evidence: str = ""


class Revision(Draft, _Evidence):
    answer: list[Paragraph]
    complete: bool = False


def revision_with_quote(shown: dict[int, SearchResult], question: str) -> type[Revision]:
    """Return a Revision for a small model: one text, after a quote of one of the results' lines."""
    quotes: dict[str, Any] = {"enum": _nearest_lines(shown, question) or [""]}
    text = WithJsonSchema(_ONE_TEXT | {"minLength": MIN_REQUIRED_CHARS})
    numbers: dict[str, Any] = {
        "maxItems": SMALL_MODEL_CITATIONS,
        "items": {"type": "integer", "enum": list(shown)},
    }
    return create_model(
        "Revision",
        __base__=Revision,
        evidence=(str, Field("", json_schema_extra=quotes)),
        answer=(Annotated[list[Paragraph], text], ...),
        complete=(SkipJsonSchema[bool], False),
        citations=(list[str], Field([], json_schema_extra=numbers)),
    )


def _nearest_lines(shown: dict[int, SearchResult], question: str) -> list[str]:
    """Return the lines of the results that share most words with the question."""
    asked = words(question)
    shared_words: dict[str, int] = {}
    for result in shown.values():
        for line in result.text.split("\n"):
            if quote := line.strip()[:MAX_QUOTE_CHARS]:
                shared_words[quote] = sum(word.startswith(asked) for word in words(quote))
    enough = MIN_SHARE_OF_BEST * max(shared_words.values(), default=0)
    return [quote for quote, count in shared_words.items() if count >= enough][:MAX_QUOTES]
