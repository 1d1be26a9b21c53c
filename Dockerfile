FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
WORKDIR /src
COPY constraints.txt .
# The CPU build; the default one brings gigabytes of CUDA.
RUN pip install --no-deps torch --index-url https://download.pytorch.org/whl/cpu
COPY pyproject.toml README.md ./
COPY models models
COPY app app
COPY migrations migrations
RUN pip install '.[wdlfr,cluster]' \
    && useradd --uid 10001 driftnose \
    && install -d -o driftnose /data

USER driftnose
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
CMD ["driftnose", "serve", "--host", "0.0.0.0"]
