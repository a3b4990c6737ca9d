FROM python:3.13-slim-trixie AS build

# Such as "voice" or "voice,browser"
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/xiaoman \
    && /opt/xiaoman/bin/pip install --no-cache-dir "/source${EXTRAS:+[$EXTRAS]}" \
    && echo "$EXTRAS" > /opt/xiaoman/image-extras


FROM python:3.13-slim-trixie

ARG EXTRAS=""
# The font is for Chinese in PDFs. tini reaps what her commands leave behind.
RUN case "$EXTRAS" in *browser* | *all*) browser=chromium ;; esac \
    && apt-get update \
    && apt-get install --yes --no-install-recommends \
        bubblewrap fonts-wqy-microhei git libgomp1 tini ${browser:-} \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 xiaoman \
    && install -d -o xiaoman -g xiaoman /data /cache /workspace
COPY --from=build /opt/xiaoman /opt/xiaoman

ENV PATH=/opt/xiaoman/bin:$PATH \
    XDG_CACHE_HOME=/cache \
    XIAOMAN_HOME=/data \
    XIAOMAN_HOST=0.0.0.0 \
    XIAOMAN_WORKSPACE=/workspace
USER xiaoman
WORKDIR /home/xiaoman
VOLUME ["/data", "/cache", "/workspace"]
EXPOSE 6280

# http.client, since urllib would ask a proxy.
HEALTHCHECK --interval=60s --timeout=10s --start-period=60s CMD ["python", "-c", "\
import http.client, os, sys; \
door = http.client.HTTPConnection('127.0.0.1', int(os.environ.get('XIAOMAN_PORT') or 6280)); \
door.request('GET', '/healthz'); \
sys.exit(door.getresponse().status != 200)"]

ENTRYPOINT ["tini", "--", "xiaoman"]
CMD ["serve"]
