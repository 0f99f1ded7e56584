ARG PYTHON_IMAGE=python:3.11-slim

FROM ${PYTHON_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY pyproject.toml README.md image-packages.txt ./
COPY exporter exporter
RUN python -m venv --without-pip /opt/turnmeter \
    && python -m pip --python /opt/turnmeter/bin/python install --constraint image-packages.txt '.[postgres]'

FROM ${PYTHON_IMAGE}
LABEL org.opencontainers.image.title="Turnmeter" \
      org.opencontainers.image.description="Token, cost and budget monitoring for AI agents"
RUN useradd --uid 10001 --user-group --home-dir /var/lib/turnmeter --shell /usr/sbin/nologin turnmeter \
    && install --directory --owner turnmeter --group root --mode 770 /var/lib/turnmeter
COPY --from=build /opt/turnmeter /opt/turnmeter
ENV PATH=/opt/turnmeter/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    TURNMETER_LISTEN=0.0.0.0:9464
# A number, since Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
# The default ledger is made here. TURNMETER_DATABASE stays unset: it would override a file's `database`.
WORKDIR /var/lib/turnmeter
VOLUME /var/lib/turnmeter
EXPOSE 9464
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD ["python", "-c", "import http.client, os; port = os.environ['TURNMETER_LISTEN'].split(':')[-1]; c = http.client.HTTPConnection('127.0.0.1', int(port)); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["turnmeter"]
CMD ["serve"]
