"""The mocks do refuse: each gets a request that it has accepted, with one fault put in."""

import json

import pytest
from support.providers import (
    Anthropic,
    DeepSeek,
    Gemini,
    OpenAIChat,
    OpenAIResponses,
    OpenRouter,
)
from support.providers.rules import Refused
from support.providers.turns import DONE, FIX, READ

FAULTS = [  # (mock, text in the request, what replaces it, the refusal)
    (OpenAIChat, '"tool_call_id": "', '"tool_call_id": "other_', "answers no call"),
    (OpenAIChat, '"role": "user"', '"role": "user", "native": 1', "body.messages.1"),
    (DeepSeek, '"reasoning_content": "', '"reasoning_content": "cut ', "must be passed back"),
    (OpenRouter, '"data": "signed', '"data": "lost', "reasoning_details must be passed back"),
    (OpenAIResponses, '"strict": false', '"strict": true', "strict schema|forbid other"),
    (OpenAIResponses, '"encrypted_content": "', '"encrypted_content": "x', "without its reasoning"),
    (Anthropic, "Fix add", "Fix it", "thinking of another history"),
    (Anthropic, READ.text, "Other words.", "must come back whole"),
    (Anthropic, '"max_tokens"', '"output_format": {}, "max_tokens"', "output_format: unknown"),
    (Gemini, '"thoughtSignature": "', '"thoughtSignature": "AAAA', "thought signature"),
    (Gemini, 'Response": {"id": "call_', 'Response": {"id": "other_', "with its id"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "old", "new", "refusal"), FAULTS)
def test_a_request_with_one_fault_is_refused(serve, run_on, kind, old, new, refusal):
    provider = serve(kind, READ, FIX, DONE)
    run_on(provider)
    accepted = json.dumps([body for body in provider.requests if body.get("tools")][-1])
    assert old in accepted
    with pytest.raises(Refused, match=refusal):
        provider.check(json.loads(accepted.replace(old, new)))
