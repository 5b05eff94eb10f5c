# Build from the repository's root: docker build -f docker/Dockerfile -t graphmem .
FROM python:3.12-slim AS build
# Extras of the package, such as "fast,mcp,embed". The server's MCP route needs `mcp`.
ARG EXTRAS=fast,mcp
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY graphmem graphmem
COPY api api
COPY cypher cypher
RUN python -m venv /opt/graphmem && /opt/graphmem/bin/pip install --no-cache-dir ".[${EXTRAS}]"

FROM python:3.12-slim
RUN useradd --uid 10001 --home-dir /data --create-home --shell /usr/sbin/nologin graphmem
COPY --from=build /opt/graphmem /opt/graphmem
ENV PATH=/opt/graphmem/bin:$PATH \
    GRAPHMEM_STORE=/data/graphmem.db \
    GRAPHMEM_KEYS=/data/keys.json \
    HF_HUB_DISABLE_TELEMETRY=1 \
    ORT_DISABLE_TELEMETRY=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
ENTRYPOINT ["graphmem"]
# Beyond loopback the server refuses to start until `keys create` has made a key.
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
