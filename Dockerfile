# Any Debian or Ubuntu image with Python 3.11 or newer and its venv module will do.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements/ requirements/
RUN python3 -m venv /opt/build \
 && /opt/build/bin/pip install --quiet --require-hashes --only-binary :all: -r requirements/build.txt \
 && python3 -m venv --without-pip /opt/whyred \
 && /opt/build/bin/pip --python /opt/whyred install --quiet --no-deps --require-hashes --only-binary :all: -r requirements/runtime.txt
COPY . .
RUN /opt/build/bin/hatchling build --target wheel \
 && /opt/build/bin/pip --python /opt/whyred install --quiet --no-index --no-deps dist/*.whl

FROM ${BASE}
# tini reaps what git leaves behind. bubblewrap and socat are the recipes' sandbox and its network.
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends bubblewrap ca-certificates git socat tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home whyred \
 && install --directory --owner whyred --group whyred --mode 700 /data
COPY --from=build /opt/whyred /opt/whyred
RUN ln -s /opt/whyred/bin/whyred /usr/local/bin/whyred
ENV WHYRED_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["python3", "-I", "-c", \
  "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8080); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tini", "-s", "--", "whyred"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8080"]
