"""Bedrock, Vertex and Azure: the makers' formats, behind each cloud's route and login.

The credentials are made up, and are given so that no SDK searches for others.
"""

import base64
import json
import struct
import zlib
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.providers.anthropic_messages import Anthropic
from support.providers.gemini import Gemini
from support.providers.openai_responses import OpenAIResponses
from support.providers.rules import require, without
from support.providers.server import Answer

VERTEX_MODELS = "/v1/projects/made-up/locations/europe-west1/publishers"


class Azure(OpenAIResponses):
    model = "azure/gpt-6-sol"
    root = ""
    route = "/openai/v1/responses"


class _ClaudeInACloud(Anthropic):
    """The model is named in the path, and the version in the body."""

    def check(self, body):
        require(body.get("anthropic_version"), "anthropic_version is missing.")
        require("model" not in body, "model: unknown field")
        plain = without(body, "anthropic_version")
        self.check_message(plain | {"model": self.model, "stream": True})

    def reply(self, turn, body, bill):
        return super().reply(turn, body | {"model": self.model}, bill)


class Bedrock(_ClaudeInACloud):
    model = "bedrock/eu.anthropic.claude-sonnet-4-6"
    route = "/model/eu.anthropic.claude-sonnet-4-6/invoke-with-response-stream"
    stream_type = "application/vnd.amazon.eventstream"

    def environment(self, folder):
        return {
            "AWS_ACCESS_KEY_ID": "made-up-id",
            "AWS_SECRET_ACCESS_KEY": "made-up-secret",
            "AWS_REGION": "eu-west-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def is_signed(self, headers):
        given = headers.get("authorization", "")
        signed = given.startswith("AWS4-HMAC-SHA256 Credential=made-up-id/")
        return (signed and "/eu-west-1/bedrock/" in given) or given == f"Bearer {self.key}"

    def wants_stream(self, body):
        return True  # by its route

    def framed(self, event):
        """Return one frame of AWS's binary event stream."""
        if event["type"] == "error":
            names = {":message-type": "exception", ":exception-type": "throttlingException"}
            payload = {"message": event["error"]["message"]}
        else:
            names = {":message-type": "event", ":event-type": "chunk"}
            payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
        head = b"".join(_aws_header(name, value) for name, value in names.items())
        rest = head + json.dumps(payload).encode()
        return _with_checksum(_with_checksum(struct.pack(">II", len(rest) + 16, len(head))) + rest)

    def overflow(self, size):
        return Answer(400, {"message": "Input is too long for requested model."})


def _aws_header(name, value):
    text_type = 7
    return bytes([len(name), *name.encode(), text_type, 0, len(value), *value.encode()])


def _with_checksum(data):
    return data + struct.pack(">I", zlib.crc32(data))


class _AtVertex:
    """The user has a service account, and this server also hands out its token."""

    root = "/v1"
    key_header = "authorization"
    key_scheme = "Bearer "

    def environment(self, folder):
        account = {
            "type": "service_account",
            "client_email": "crew@made-up.invalid",
            "private_key": _private_key(),
            "token_uri": f"http://127.0.0.1:{self.server_port}/token",
        }
        (folder / "account.json").write_text(json.dumps(account))
        return {
            "GOOGLE_APPLICATION_CREDENTIALS": str(folder / "account.json"),
            "GOOGLE_CLOUD_PROJECT": "made-up",
            "GOOGLE_CLOUD_LOCATION": "europe-west1",
            "NO_GCE_CHECK": "true",
        }

    def parsed(self, data):
        return json.loads(data) if data.startswith(b"{") else {}  # a token is asked for in a form

    def answer(self, path, headers, body):
        if path == "/token":
            return Answer(200, {"access_token": self.key, "expires_in": 3600})
        return super().answer(path, headers, body)


class VertexClaude(_AtVertex, _ClaudeInACloud):
    model = "vertex/claude-sonnet-4-6"
    route = f"{VERTEX_MODELS}/anthropic/models/claude-sonnet-4-6:streamRawPredict"


class VertexGemini(_AtVertex, Gemini):
    model = "vertex/gemini-3.1-pro-preview"
    route = f"{VERTEX_MODELS}/google/models/gemini-3.1-pro-preview:streamGenerateContent"


@cache
def _private_key():
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(*form, serialization.NoEncryption()).decode()
