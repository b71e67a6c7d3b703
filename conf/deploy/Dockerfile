# Build from the checkout's root: docker build -f conf/deploy/Dockerfile -t patent-spark .
FROM python:3.14-slim-trixie AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends cmake g++ make openjdk-25-jre-headless
COPY . /source
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -c /source/requirements.txt /source \
    && /opt/venv/bin/patent-spark install-horovod \
    && /opt/venv/bin/python -m patent_spark.text.english_model
ENV PATENT_SPARK_CACHE=/opt/cache
RUN /opt/venv/bin/python -m patent_spark.platform.jars s3

FROM apache/spark:4.3.0 AS spark

FROM python:3.14-slim-trixie
RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-25-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 185 --create-home spark
COPY --from=build /opt/venv /opt/venv
COPY --from=build --chown=spark /opt/cache /opt/cache
# Spark on Kubernetes starts drivers and executors through this script.
COPY --from=spark /opt/entrypoint.sh /opt/entrypoint.sh
COPY jobs /opt/jobs
ENV PATH=/opt/venv/bin:$PATH \
    PATENT_SPARK_CACHE=/opt/cache \
    SPARK_HOME=/opt/venv/lib/python3.14/site-packages/pyspark
USER spark
WORKDIR /home/spark
ENTRYPOINT ["/opt/entrypoint.sh"]
