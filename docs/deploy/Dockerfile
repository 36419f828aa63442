# Build from the checkout's root: docker build -f docs/deploy/Dockerfile .
FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY api api
COPY cypher cypher
COPY graph graph
RUN UV_PROJECT_ENVIRONMENT=/opt/claimgraph uv sync --frozen --no-dev --no-editable

FROM python:3.12-slim
COPY --from=build /opt/claimgraph /opt/claimgraph
RUN useradd --create-home claimgraph && install -d -m 700 -o claimgraph /backups /keys
USER claimgraph
# The container's own loopback cannot be reached from outside it. Publishing a port decides who can connect.
ENV PATH=/opt/claimgraph/bin:$PATH CLAIMGRAPH_HOST=0.0.0.0
EXPOSE 8787
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8787/readyz')"]
ENTRYPOINT ["claimgraph"]
CMD ["serve"]
