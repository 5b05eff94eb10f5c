"""The explorer: one static page that reads the memory through the HTTP API, with the caller's key."""

from pathlib import Path

from fastapi import FastAPI, Response

from graphmem.core.errors import NotFound

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # Trusted Types makes the browser refuse to parse any string as HTML, whatever a script attempts.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def mount(app: FastAPI) -> None:
    """Serve the page at `/` and its files under `/explorer/`. They hold nobody's data."""
    folder = Path(__file__).with_name("static")
    files = {path.name: path for path in folder.iterdir() if path.suffix in _MEDIA_TYPES}

    @app.get("/explorer/{name}", include_in_schema=False)
    def explorer_file(name: str) -> Response:
        if name not in files:
            raise NotFound("the explorer has no such file")
        path = files[name]
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix], headers=_HEADERS)

    @app.get("/", include_in_schema=False)
    def explorer_page() -> Response:
        return explorer_file("index.html")
