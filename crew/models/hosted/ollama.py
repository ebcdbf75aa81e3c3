"""Ollama's own chat API. Its OpenAI-compatible one cannot set the context, and cuts silently."""

import httpx

from crew.models.base import Message, Reply, Request, Usage
from crew.models.hosted.openai_chat import function_tool
from crew.models.hosted.wire import Json, Wire, call_of, count

PROBE_SECONDS = 5


class Ollama(Wire):
    def is_offered(self) -> bool:
        """Whether the server is Ollama itself, and not a gateway with Chat Completions alone."""
        try:
            return "version" in self.http.get(self._url("version"), timeout=PROBE_SECONDS).json()
        except (ValueError, TypeError, httpx.RemoteProtocolError):
            return False
        except httpx.HTTPError:
            return True  # it is down, as the first request will report

    def post(self, request: Request) -> httpx.Response:
        options: Json = {"num_ctx": self.profile.context_tokens}
        if self.profile.is_small:
            sampling = request.options()
            options |= {
                name: sampling[name] for name in ("temperature", "seed") if name in sampling
            }
            options["num_predict"] = request.max_tokens
        body: Json = {
            "model": self.route.model,
            "messages": [_message(message) for message in request.messages],
            "options": options,
            "stream": False,
            "truncate": False,  # an overflow is then an error, which we answer by compacting
            "shift": False,
        }
        if request.tools:
            body["tools"] = [function_tool(tool) for tool in request.tools]
        if request.shape:
            body["format"] = request.shape.model_json_schema()
        return self.http.post(self._url("chat"), json=body).raise_for_status()

    def read(self, body: Json) -> Reply:
        message = body["message"]
        text = message.get("content") or ""
        usage = Usage(input=count(body, "prompt_eval_count"), output=count(body, "eval_count"))
        if body.get("done_reason") == "length":
            return Reply(text, usage.total, cut_off=True, usage=usage)
        calls = [
            call_of(call.get("id"), call["function"]["name"], call["function"].get("arguments"))
            for call in message.get("tool_calls") or []
        ]
        return Reply(text, usage.total, calls, usage=usage, native=message)

    def _url(self, name: str) -> str:
        return f"{self.route.address.removesuffix('/v1')}/api/{name}"


def _message(message: Message) -> Json:
    if message.get("native"):
        return dict(message["native"])
    plain = {"role": message["role"], "content": message["content"]}
    if message["role"] == "tool":
        plain |= {"tool_name": message["call"].name, "tool_call_id": message["call"].id}
    return plain
