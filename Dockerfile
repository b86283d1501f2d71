FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/hoofwatch
RUN /opt/hoofwatch/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --groups video,dialout hoofwatch
RUN install -d -m 700 -o hoofwatch -g hoofwatch /data /backups
COPY --from=build /opt/hoofwatch /opt/hoofwatch
ENV PATH=/opt/hoofwatch/bin:/usr/local/bin:/usr/bin:/bin
ENV HOOFWATCH_DATA_DIR=/data HOOFWATCH_BACKUP_DIR=/backups HOOFWATCH_HOST=0.0.0.0
ENV NUMBA_CACHE_DIR=/data/cache
USER hoofwatch
WORKDIR /data
VOLUME /data /backups
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["hoofwatch", "serve"]
