"""The app's HTTP interface. It serves no file by its path, and answers only its own pages.

Handlers do their work on the event loop, so that commands never overlap.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from skelight.errors import SkelightError, error_context
from skelight.review import session as pages
from skelight.review.session import Session
from skelight.runtime.file_names import printable
from skelight.viz import markup
from skelight.viz.three import three_script

_ADDRESS = "127.0.0.1"
# Any port, since an SSH tunnel may change it. Another name is a site that resolves to this machine.
_OWN_HOSTS = (_ADDRESS, "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}

type Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


@asynccontextmanager
async def serving(session: Session, port: int = 0) -> AsyncIterator[str]:
    """Serve on loopback, and yield the URL. It holds a secret, which keeps other users out."""
    secret = secrets.token_urlsafe(16)
    runner = web.AppRunner(_application(session, secret), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        with error_context(f"cannot listen on port {port}"):
            await web.TCPSite(runner, _ADDRESS, port).start()
        yield f"http://{_ADDRESS}:{runner.addresses[0][1]}/{secret}/"
    finally:
        await runner.cleanup()


async def serve(session: Session, port: int, announce: Callable[[str], object]) -> None:
    """Serve until interrupted. `announce` gets the URL, in a thread of its own."""
    async with serving(session, port) as url:
        await asyncio.to_thread(announce, url)
        await asyncio.Event().wait()


def _application(session: Session, secret: str) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Browsers name the origin of every POST, but of a GET only if it is from another site.
        own = f"http://{request.host}"
        origin = request.headers.get("Origin", own if request.method == "GET" else None)
        has_secret = secrets.compare_digest(
            printable(request.path).split("/")[1].encode(), secret.encode()
        )
        if request.host.partition(":")[0] not in _OWN_HOSTS or origin != own or not has_secret:
            raise web.HTTPForbidden(text="Open the address that `skelight view` printed.")
        try:
            response = await handler(request)
        except SkelightError as error:
            response = web.Response(status=400, text=printable(str(error)))
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    def route(media_type: str, answer: Callable[[str, Any], Any]) -> Handler:
        """`answer` gets the input's key, and the posted command or the query."""

        async def handle(request: web.Request) -> web.Response:
            given = await _command(request) if request.method == "POST" else request.query
            content = answer(request.query.get("key", ""), given)
            if media_type == "application/json":
                return web.json_response(content)
            body = content.encode() if isinstance(content, str) else content
            return web.Response(body=body, content_type=media_type)

        return handle

    def pose(key: str, query: Any) -> bytes:
        return session.opened(key).packed_pose(query.get("clip", ""), _number(query.get("seconds")))

    page, data, binary = "text/html", "application/json", "application/octet-stream"
    questions = {
        "": route(page, lambda key, _: session.triage_page()),
        "scan": route(page, lambda key, _: session.scan_page(key)),
        "order": route(data, lambda key, _: session.order()),
        "thumbnail": route("image/png", lambda key, _: session.thumbnail(key)),
        "scene": route(binary, lambda key, _: session.opened(key).packed_scene()),
        "status": route(data, lambda key, _: session.opened(key).status()),
        "pose": route(binary, pose),
    }
    commands = {
        "edit": route(binary, session.correct),
        "save": route(data, lambda key, command: session.save(key, command.get("force") is True)),
        "mark": route(data, lambda key, command: session.mark(key, command.get("mark"))),
    }
    application = web.Application(middlewares=[guard])
    for name, handler in (questions | _static_files()).items():
        application.router.add_get(f"/{secret}/{name}", handler)
    for name, handler in commands.items():
        application.router.add_post(f"/{secret}/{name}", handler)
    return application


def _static_files() -> dict[str, Handler]:
    """A handler for each of the package's own scripts and style sheets, by its URL."""

    def handler(text: str, media_type: str) -> Handler:
        async def handle(request: web.Request) -> web.Response:
            cached = {"Cache-Control": "private, max-age=86400"}  # each run has URLs of its own
            return web.Response(text=text, content_type=media_type, headers=cached)

        return handle

    return {"static/three.js": handler(three_script(), _MEDIA_TYPES[".js"])} | {
        f"static/{file.name}": handler(file.read_text(encoding="utf-8"), _MEDIA_TYPES[file.suffix])
        for folder in (markup.STATIC, pages.STATIC)
        for file in folder.iterdir()
        if file.suffix in _MEDIA_TYPES
    }


async def _command(request: web.Request) -> dict[str, Any]:
    try:
        return dict(await request.json())
    except TypeError, ValueError:
        raise SkelightError("a command must be a JSON object") from None


def _number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise SkelightError(f"{text!r} is not a number") from None
