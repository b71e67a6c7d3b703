#!/bin/sh
# After `make ship S3=1`. Every node needs the Python that built the archive, at the same path.
# The sizes suit the whole US download. The driver runs here, and needs 9 GiB and 35 GB of disk.
set -eu
exec spark-submit --master yarn --deploy-mode client \
  --archives dist/environment.tar#environment --jars "$(cat dist/jars.txt)" \
  --conf spark.pyspark.driver.python=.venv/bin/python \
  --conf spark.pyspark.python=environment/bin/python \
  --num-executors 4 --executor-cores 4 --executor-memory 12g --driver-memory 4g \
  --conf spark.executor.memoryOverhead=8g \
  jobs/retrain.py s3a://YOUR_BUCKET/inbox --workspace s3a://YOUR_BUCKET/workspace --config cluster
