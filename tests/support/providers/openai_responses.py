"""OpenAI's Responses API, for a reasoning model."""

from openai.types.responses.response_create_params import ResponseCreateParams

from support.providers.openai_chat import OpenAIErrors
from support.providers.rules import conform, require, require_strict
from support.providers.server import THOUGHT, Answer, arguments_text, pieces


class OpenAIResponses(OpenAIErrors):
    model = "openai/gpt-6-sol"
    route = "/v1/responses"

    def answer(self, path, headers, body):
        if path == "/v1/chat/completions":
            self.refused.append("Sent to Chat Completions.")
            return self.error(400, "This model reasons with tools only in /v1/responses.")
        return super().answer(path, headers, body)

    def check(self, body):
        conform(body, ResponseCreateParams)
        require("temperature" not in body, "A reasoning model takes no temperature.")
        for tool in body.get("tools", []):
            if tool["strict"] is not False:
                require_strict(tool["parameters"])
        if self.schema(body) and body["text"]["format"].get("strict") is not False:
            require_strict(self.schema(body))
        items = body["input"]
        calls, results = _call_ids(items, "function_call"), _call_ids(items, "function_call_output")
        require(calls == results, "Each function call needs one output.")
        for at, item in enumerate(items):
            if item.get("type") == "reasoning":
                stored = body.get("store", True) or item.get("encrypted_content")
                require(stored, f"Item {item['id']} was not stored.", 404)
            if output := self.issued.get(item.get("id")):
                start = at - [made["id"] for made in output].index(item["id"])
                whole = items[max(start, 0) : start + len(output)] == output
                require(whole, f"Item {item['id']} came without its reasoning or following item.")

    def blocks(self, body):
        return [*body.get("tools", []), *body["input"]]

    def schema(self, body):
        return body.get("text", {}).get("format", {}).get("schema")

    def reply(self, turn, body, bill):
        output = [{"type": "reasoning", "id": self.new_id("rs"), "summary": []}]
        if "reasoning.encrypted_content" in body.get("include", []):
            output[0]["encrypted_content"] = THOUGHT[::-1]
        if turn.text or turn.ending == "refusal":
            output.append(self._message(turn))
        for number, call in enumerate(turn.calls):
            ids = {"id": self.new_id("fc", number), "call_id": self.new_id("call", number)}
            function = {"name": call.name, "arguments": arguments_text(call)}
            output.append({"type": "function_call", "status": "completed", **ids, **function})
        self.issued |= dict.fromkeys((item["id"] for item in output), output)
        cut_off = turn.ending == "cut_off"
        return {
            "id": self.new_id("resp"),
            "object": "response",
            "status": "incomplete" if cut_off else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
            "error": None,
            "output": output,
            "usage": {
                "input_tokens": bill.input,
                "input_tokens_details": {"cached_tokens": bill.cached},
                "output_tokens": bill.output,
                "total_tokens": bill.input + bill.output,
            },
        }

    def events(self, reply, body):
        begun = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        yield {"type": "response.created", "response": reply | begun}
        for index, item in enumerate(reply["output"]):
            place = {"output_index": index}
            yield {"type": "response.output_item.added", "item": {"id": item["id"]}, **place}
            for piece in pieces(item.get("arguments", "")):
                yield {"type": "response.function_call_arguments.delta", "delta": piece, **place}
            yield {"type": "response.output_item.done", "item": item, **place}
        yield {"type": f"response.{reply['status']}", "response": reply}

    def framed(self, event):
        return f"event: {event['type']}\n".encode() + super().framed(event)

    def _message(self, turn):
        part = {"type": "output_text", "text": turn.text, "annotations": []}
        if turn.ending == "refusal":
            part = {"type": "refusal", "refusal": "I cannot help with that."}
        fields = {"id": self.new_id("msg"), "role": "assistant", "status": "completed"}
        return {"type": "message", "content": [part], **fields}

    def passing_errors(self):
        error = {"code": "server_error", "message": "The model failed."}
        failed = {"status": "failed", "error": error, "output": []}
        streamed = [{"type": "response.failed", "response": failed}], [{"type": "error", **error}]
        return [*(Answer(200, body) for body in (failed, *streamed)), *super().passing_errors()]


def _call_ids(items, kind):
    return sorted(item["call_id"] for item in items if item.get("type") == kind)
