"""Gemini's generateContent API, for a Gemini 3 model."""

import base64
import json

from google.genai import types
from pydantic import ValidationError

from support.providers.rules import Refused, require
from support.providers.server import Answer, Provider, pieces

FIELDS = {
    "contents": types.Content,
    "systemInstruction": types.Content,
    "tools": types.Tool,
    "toolConfig": types.ToolConfig,
    "generationConfig": types.GenerationConfig,
}
STATUSES = {400: "INVALID_ARGUMENT", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
FINISH_REASONS = {
    "stop": "STOP",
    "cut_off": "MAX_TOKENS",
    "refusal": "SAFETY",
    "malformed": "MALFORMED_FUNCTION_CALL",
}


class Gemini(Provider):
    model = "gemini/gemini-3.1-pro-preview"
    root = ""
    route = "/v1beta/models/gemini-3.1-pro-preview:streamGenerateContent"
    key_header = "x-goog-api-key"
    key_scheme = ""

    def wants_stream(self, body):
        return True  # by its route

    def check(self, body):
        require("alt=sse" in self.paths[-1], "Without alt=sse this mock does not stream.")
        for name, value in body.items():
            _conform(name, value)
        contents = body["contents"]
        require(contents and contents[-1]["role"] == "user", "The last turn must be the user's.")
        open_calls = []
        for at, content in enumerate(contents):
            parts = content.get("parts")
            require(content["role"] in ("user", "model"), f"contents.{at}: no such role.")
            require(parts and {"text": ""} not in parts, f"contents.{at}: empty parts.")
            results = _calls(parts, "functionResponse")
            require(results == open_calls, f"contents.{at}: one response a call, with its id.")
            open_calls = _calls(parts, "functionCall")
            if open_calls:
                first = next(part for part in parts if "functionCall" in part)
                signature = self.issued.get(first["functionCall"].get("id"))
                signed = signature and first.get("thoughtSignature") == signature
                require(signed, f"contents.{at}: the call lacks its thought signature.")

    def blocks(self, body):
        return [body.get("systemInstruction"), *body.get("tools", []), *body["contents"]]

    def schema(self, body):
        return body.get("generationConfig", {}).get("responseJsonSchema")

    def reply(self, turn, body, bill):
        parts = [{"text": turn.text}] if turn.text else []
        for number, call in enumerate(turn.calls):
            call_id = self.new_id("call", number)
            part = {"functionCall": {"id": call_id, "name": call.name, "args": call.arguments}}
            if number == 0:  # of parallel calls, only the first is signed
                part["thoughtSignature"] = base64.b64encode(call_id.encode()).decode()
                self.issued[call_id] = part["thoughtSignature"]
            parts.append(part)
        candidate = {"finishReason": FINISH_REASONS.get(turn.ending, turn.ending)}
        if parts:
            candidate["content"] = {"role": "model", "parts": parts}
        usage = {
            "promptTokenCount": bill.input,
            "cachedContentTokenCount": bill.cached,
            "candidatesTokenCount": bill.output // 2,
            "thoughtsTokenCount": bill.output - bill.output // 2,
        }
        return {"candidates": [candidate], "usageMetadata": usage}

    def events(self, reply, body):
        [candidate] = reply["candidates"]
        so_far = {"promptTokenCount": reply["usageMetadata"]["promptTokenCount"]}
        for part in candidate.get("content", {}).get("parts", []):
            for piece in [{"text": p} for p in pieces(part["text"])] if "text" in part else [part]:
                content = {"role": "model", "parts": [piece]}
                yield {"candidates": [{"content": content, "index": 0}], "usageMetadata": so_far}
        last = {"content": {"role": "model", "parts": [{"text": ""}]}, "index": 0}
        yield reply | {"candidates": [candidate | last]}

    def passing_errors(self):
        midway = Answer(200, [self.error(503, "The model is overloaded.").body])
        return [midway, *super().passing_errors()]

    def error(self, status, message, *details):
        name = STATUSES.get(status, "INTERNAL")
        error = {"code": status, "message": message, "status": name, "details": details}
        return Answer(status, {"error": error})

    def bad_key(self):
        return self.error(400, "Pass another key.", {"reason": "API_KEY_INVALID"})

    def rate_limit(self, seconds):
        retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"}
        return Answer(429, self.error(429, "Over the quota.", retry).body, delay=seconds)

    def overflow(self, size):
        return self.error(400, f"The input token count ({size}) exceeds the maximum allowed.")


def _conform(name, value):
    require(name in FIELDS, f"Unknown name {name}.")
    for item in value if isinstance(value, list) else [value]:
        try:
            FIELDS[name].model_validate_json(json.dumps(item))
        except ValidationError as error:
            raise Refused(f"{name}: {error}") from None


def _calls(parts, kind):
    return [(part[kind].get("id"), part[kind]["name"]) for part in parts if kind in part]
