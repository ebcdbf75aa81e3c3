"""Strict mocks of the providers' wire formats, on loopback.

Each refuses what its provider's SDK types, docs or publicly reported errors say is refused. The
messages are our own wording, apart from the words that a client has to recognise.
"""

from support.providers.anthropic_messages import Anthropic
from support.providers.clouds import Azure, Bedrock, VertexClaude, VertexGemini
from support.providers.gemini import Gemini
from support.providers.ollama import Ollama
from support.providers.openai_chat import DeepSeek, OpenAIChat, OpenRouter, OpenRouterClaude
from support.providers.openai_responses import OpenAIResponses
from support.providers.server import BROKEN_OFF, DROPPED, Answer, Turn

HOSTED = [OpenAIChat, OpenAIResponses, Anthropic, Gemini, OpenRouter, OpenRouterClaude, DeepSeek]
CLOUDS = [Azure, Bedrock, VertexClaude, VertexGemini]

__all__ = [
    "BROKEN_OFF",
    "CLOUDS",
    "DROPPED",
    "HOSTED",
    "Answer",
    "Anthropic",
    "Azure",
    "Bedrock",
    "DeepSeek",
    "Gemini",
    "Ollama",
    "OpenAIChat",
    "OpenAIResponses",
    "OpenRouter",
    "OpenRouterClaude",
    "Turn",
    "VertexClaude",
    "VertexGemini",
]
