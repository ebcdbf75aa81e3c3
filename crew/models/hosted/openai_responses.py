"""OpenAI's Responses API. Nothing is stored at OpenAI, so reasoning travels encrypted."""

from crew.models.base import Message, Reply, Request, Usage
from crew.models.hosted.failures import ServerError
from crew.models.hosted.openai_chat import OpenAIWire, function_tool
from crew.models.hosted.wire import Json, call_of, count


class Responses(OpenAIWire):
    def ask(self, request: Request) -> Reply:
        last = self.post("responses", self._body(request))[-1]
        response = last.get("response", last)  # a stream's last event holds the whole of it
        if last.get("type") == "error" or response.get("error"):
            raise ServerError.inside_success(response.get("error") or last)
        if response.get("status") == "in_progress":
            raise ValueError("it is still in progress")
        return _reply(response)

    def _body(self, request: Request) -> Json:
        items = [item for message in request.messages for item in _items(message)]
        body: Json = {"input": items, "store": False}
        if self.listing.may_reason:
            body["include"] = ["reasoning.encrypted_content"]
        if self.effort:
            body["reasoning"] = {"effort": self.effort}
        # This API is strict unless told otherwise, and a strict schema has no optional fields.
        if request.tools:
            body["tools"] = [
                {"type": "function", **function_tool(tool)["function"], "strict": False}
                for tool in request.tools
            ]
        if request.shape:
            schema = {"name": request.shape.__name__, "schema": request.shape.model_json_schema()}
            body["text"] = {"format": {"type": "json_schema", **schema, "strict": False}}
        return body


def _reply(response: Json) -> Reply:
    output, usage = response["output"], _usage(response.get("usage") or {})
    parts = [part for item in output if item["type"] == "message" for part in item["content"]]
    text = "".join(part["text"] for part in parts if part["type"] == "output_text")
    if (response.get("incomplete_details") or {}).get("reason") == "content_filter":
        return Reply(text, usage, declined="content_filter")
    if declined := "".join(part["refusal"] for part in parts if part["type"] == "refusal"):
        return Reply(text, usage, declined=declined)
    if response.get("status") == "incomplete":
        return Reply(text, usage, cut_off=True)
    calls = [
        call_of(item["call_id"], item["name"], item.get("arguments"))
        for item in output
        if item["type"] == "function_call"
    ]
    # Reasoning is refused without the item that followed it.
    return Reply(text, usage, calls, native=output if text or calls else None)


def _items(message: Message) -> list[Json]:
    if message.get("native"):
        return list(message["native"])
    if message["role"] == "tool":
        call_id = message["call"].id
        return [{"type": "function_call_output", "call_id": call_id, "output": message["content"]}]
    return [{"role": message["role"], "content": message["content"]}]


def _usage(usage: Json) -> Usage:
    details = usage.get("input_tokens_details")
    return Usage(
        input=count(usage, "input_tokens"),
        cached=count(details, "cached_tokens"),
        output=count(usage, "output_tokens"),
        cache_written=count(details, "cache_write_tokens"),
    )
