"""The HTTP behaviour that all services share: problem details, the service credential, traces."""

import hmac
import logging
import time
from collections.abc import Mapping
from http import HTTPStatus
from importlib.metadata import version

from asyncpg import TransactionRollbackError
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic_core import to_jsonable_python
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handoff_shared import validation
from handoff_shared.metrics import REQUEST_TIME, REQUESTS
from handoff_shared.problems import OUTAGES, Problem, Unavailable
from handoff_shared.settings import ServiceName
from handoff_shared.telemetry import span

log = logging.getLogger(__name__)

PROBES = ("/healthz", "/readyz", "/metrics")


def create_app(service: ServiceName) -> FastAPI:
    app = FastAPI(
        title=f"Handoff {service}",
        version=version("research-handoff"),
        openapi_url=None,
    )
    for expected in (Problem, HTTPException, RequestValidationError, *OUTAGES):
        app.add_exception_handler(expected, _answer_with_problem)
    return app


def as_problem(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case HTTPException():
            return Problem(error.status_code, error.detail)
        case RequestValidationError():
            # Without each error's `input`, which may be a whole transcript.
            faults = [
                {
                    "field": ".".join(map(str, each["loc"][1:] or each["loc"]))[:200],
                    "detail": validation.fault(each),
                }
                for each in error.errors()[:20]
            ]
            detail = "; ".join(f"{fault['field']} {fault['detail']}" for fault in faults)
            return Problem(422, detail, errors=faults)
    log.error("A request failed", exc_info=error)
    if isinstance(error, TransactionRollbackError):
        return Unavailable("This collided with another change. Try again.")
    if isinstance(error, OUTAGES):
        return Unavailable("The database is not answering. Try again.")
    return Problem(500, "Something went wrong in Handoff. Its log has the details.")


def problem_response(problem: Problem, headers: Mapping[str, str] | None = None) -> JSONResponse:
    advice = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "2"}}
    if "retry_after" in problem.extra:
        advice[problem.status] = {"Retry-After": str(problem.extra["retry_after"])}
    return JSONResponse(
        {
            "type": "about:blank",
            "title": HTTPStatus(problem.status).phrase,
            "status": problem.status,
            "detail": problem.detail,
            **to_jsonable_python(problem.extra),
        },
        problem.status,
        {**advice.get(problem.status, {}), **(headers or {})},
        "application/problem+json",
    )


async def _answer_with_problem(request: Request, error: Exception) -> JSONResponse:
    return problem_response(as_problem(error), getattr(error, "headers", None))


class RequestMiddleware:
    """Wraps every request: guards `/internal`, counts and traces it, and answers for any crash."""

    def __init__(self, app: ASGIApp, service: ServiceName, service_token: str) -> None:
        self._app, self._service = app, service
        self._credential = f"Bearer {service_token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in PROBES:
            return await self._app(scope, receive, send)
        headers, began, status = Headers(scope=scope), time.monotonic(), 0

        async def send_and_note(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        with span(scope["method"], headers.get("traceparent")) as current:
            try:
                await self._admit(scope["path"], headers)(scope, receive, send_and_note)
            except Exception as error:
                response = problem_response(as_problem(error))
                if not status:
                    await response(scope, receive, send_and_note)
            # The route's pattern and not the path, which may hold a sign-in secret.
            current.update_name(f"{scope['method']} {getattr(scope.get('route'), 'path', '')}")
            current.set_attribute("http.response.status_code", status)
        REQUESTS.labels(self._service, f"{status // 100}xx").inc()
        REQUEST_TIME.labels(self._service).observe(time.monotonic() - began)
        return None

    def _admit(self, path: str, headers: Headers) -> ASGIApp:
        shown = headers.get("authorization", "").encode("latin-1")
        if path.startswith("/internal") and not hmac.compare_digest(shown, self._credential):
            return problem_response(Problem(401, "This route needs the service credential."))
        return self._app
