"""Ollama's own chat API. Its OpenAI-compatible one and its SDK let a long prompt be cut unseen."""

from crew.models.base import Message, Reply, Request, Usage
from crew.models.hosted import wire
from crew.models.hosted.openai_chat import chat_message, function_tool
from crew.models.hosted.wire import Json, count


class Ollama(wire.Wire):
    def ask(self, request: Request) -> Reply:
        url = f"{self.route.address.removesuffix('/v1')}/api/chat"
        answer = wire.joined(wire.chunks_in(self.http.post(url, json=self._body(request))))
        if not answer["done"]:
            raise ValueError("it is not done")
        message = answer["message"]
        text = message.get("content") or ""
        usage = Usage(input=count(answer, "prompt_eval_count"), output=count(answer, "eval_count"))
        if answer.get("done_reason") == "length":
            return Reply(text, usage, cut_off=True)
        calls = [
            wire.call_of(
                call.get("id"), call["function"]["name"], call["function"].get("arguments")
            )
            for call in message.get("tool_calls") or []
        ]
        return Reply(text, usage, calls, native=message)

    def _body(self, request: Request) -> Json:
        options: Json = {"num_ctx": self.profile.context_tokens}
        if self.profile.is_small:
            options |= request.sampling() | {"num_predict": request.max_tokens}
        body: Json = {
            "model": self.route.model,
            "messages": [_message(message) for message in request.messages],
            "options": options,
            "stream": True,
            "truncate": False,  # an overflow is then an error, which we answer by compacting
            "shift": False,
        }
        if request.tools:
            body["tools"] = [function_tool(tool) for tool in request.tools]
        if request.shape:
            body["format"] = request.shape.model_json_schema()
        if self.effort:
            body["think"] = False if self.effort == "none" else self.effort
        return body


def _message(message: Message) -> Json:
    name = {"tool_name": message["call"].name} if message["role"] == "tool" else {}
    return chat_message(message) | name
