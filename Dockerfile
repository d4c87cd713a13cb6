# `riverhead serve`, with its store and its riverhead.yml in the volume /data.
FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
# A hosted warehouse needs its dbt adapter: --build-arg ADAPTERS="dbt-core dbt-snowflake"
ARG ADAPTERS=""
RUN pip install --no-cache-dir "/source[bucket,mcp,oidc,postgres,trino]" $ADAPTERS \
    && rm -r /source \
    && useradd --create-home riverhead \
    && install -d -o riverhead /data

USER riverhead
WORKDIR /data
VOLUME /data
EXPOSE 8787
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://localhost:8787/healthz')"]
ENTRYPOINT ["riverhead"]
CMD ["serve", "--host", "0.0.0.0"]
