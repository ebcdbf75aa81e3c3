"""The routes, and who may use them."""

import json
import secrets
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from crew.settings import problems
from crew.status.figures import figures
from memory_store.errors import ReflexionError
from reflexion.web import actions, inbox
from reflexion.web.library import Library, Search
from reflexion.web.refusals import ChangedMeanwhile
from reflexion.web.runs import Runs

MAX_BODY_BYTES = 2_000_000
NEEDS_TOKEN = (
    "Open the whole address that `reflexion ui` printed in its terminal. "
    "It holds a token, which is new each time the server starts."
)
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(library: Library, token: str) -> Starlette:
    store = library.store
    runs = Runs(store)
    tally = inbox.Tally(store.project)

    def state() -> dict[str, Any]:
        return {"project": store.project.name, **runs.state(), **library.state(), **tally.state()}

    async def counted(request: Request, respond: RequestResponseEndpoint) -> Response:
        is_poll = request.url.path == "/api/state"
        with nullcontext() if is_poll else library.traffic.request():
            return await respond(request)

    def on_lesson(action: Callable[..., object], body: object) -> Route:
        path = f"/api/lessons/{{id}}/{action.__name__}"
        return _route(path, lambda given, id: action(given, *library.locate(id)), body)

    routes = [
        _route("/api/state", state),
        _route("/api/search", library.search, Search),
        _route("/api/lessons/{id}", library.describe),
        on_lesson(actions.approve, actions.Approval),
        on_lesson(actions.retire, actions.Retirement),
        on_lesson(actions.restore, actions.Verdict),
        on_lesson(actions.demote, actions.Verdict),
        on_lesson(actions.unapprove, actions.Verdict),
        on_lesson(actions.pair, actions.Pairing),
        on_lesson(actions.edit, actions.LessonEdit),
        _route("/api/inbox", inbox.listing, store=store),
        _route("/api/inbox/{id}", inbox.describe, store=store),
        _route("/api/inbox/{id}/accept", inbox.accept, inbox.Acceptance, store=store),
        _route("/api/inbox/{id}/edit", inbox.edit, inbox.Rewording, store=store),
        _route("/api/inbox/{id}/decline", inbox.decline, inbox.Verdict, store=store),
        _route("/api/inbox/{id}/reopen", inbox.reopen, inbox.Verdict, store=store),
        _route("/api/runs", runs.listing),
        _route("/api/conversations", runs.conversations.listing),
        _route("/api/batches", runs.batches.listing),
        _route("/api/batches/{id}", runs.batches.describe),
        _route("/api/runs/{id}/events/{start:int}", runs.timeline),
        _route("/api/runs/{id}/builds/{number:int}", runs.build_log),
        _route("/api/trends", figures, store=store, logs=runs.logs),
    ]
    return Starlette(
        routes=[
            *routes,
            Mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"]),
            Middleware(BaseHTTPMiddleware, dispatch=_own_page_only),
            Middleware(BaseHTTPMiddleware, dispatch=partial(_with_token_only, token)),
            Middleware(BaseHTTPMiddleware, dispatch=counted),
            Middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY_BYTES),
        ],
    )


async def _own_page_only(request: Request, respond: RequestResponseEndpoint) -> Response:
    own = f"http://{request.headers['host']}"
    # Only a script can send JSON, and a browser lets another site's script do so only with our
    # consent. That holds even where no Origin is sent.
    sends_json = request.headers.get("content-type", "").startswith("application/json")
    if request.headers.get("origin", own) != own:
        response: Response = _refusal(
            "Requests from other sites are refused.", HTTPStatus.FORBIDDEN
        )
    elif request.method not in ("GET", "HEAD") and not sends_json:
        response = _refusal("Send the request as application/json.", HTTPStatus.FORBIDDEN)
    else:
        response = await respond(request)
    response.headers.update(HEADERS)
    return response


async def _with_token_only(
    token: str, request: Request, respond: RequestResponseEndpoint
) -> Response:
    """Keep out the machine's other users, who can reach loopback too."""

    def is_token(offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), token.encode())

    # A browser keeps one set of cookies for all the ports of a host.
    cookie = f"reflexion-{request.headers['host'].partition(':')[2]}"
    if is_token(request.query_params.get("token", "")):
        response = await respond(request)
        response.set_cookie(cookie, token, httponly=True, samesite="strict")
        return response
    bearer = request.headers.get("authorization", "").partition(" ")[2]
    if is_token(bearer) or is_token(request.cookies.get(cookie, "")):
        return await respond(request)
    if request.url.path.startswith("/api/"):
        response = _refusal(NEEDS_TOKEN, HTTPStatus.UNAUTHORIZED)
    else:
        response = PlainTextResponse(NEEDS_TOKEN, HTTPStatus.UNAUTHORIZED)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _route(path: str, answer: Callable[..., object], body: Any = None, **given: object) -> Route:
    """Return a route that replies with the result of `answer`, as JSON.

    With `body`, a Pydantic model, it is a POST, and the parsed body is the first argument of
    `answer`. `given` and the parts of the path are its keyword arguments.
    """

    async def endpoint(request: Request) -> Response:
        try:
            parsed = [body.model_validate_json(await request.body())] if body else []
            result = await run_in_threadpool(answer, *parsed, **given, **request.path_params)
        except ValidationError as error:
            return _refusal(problems(error, body), HTTPStatus.BAD_REQUEST)
        except ChangedMeanwhile as error:
            return _refusal(str(error), HTTPStatus.BAD_REQUEST, **error.details)
        except (ReflexionError, OSError, ClientDisconnect) as error:
            return _refusal(str(error), HTTPStatus.BAD_REQUEST)
        return _Json(result)

    return Route(path, endpoint, methods=["POST" if body else "GET"])


class _Json(JSONResponse):
    def render(self, content: object) -> bytes:
        return json.dumps(content).encode()  # as ASCII, since a log may hold lone surrogates


def _refusal(message: str, status: int, **details: object) -> Response:
    return _Json({"error": message, **details}, status)
