#!/bin/sh
# Needs the image of the Dockerfile here, and a service account that may create pods and reach the
# bucket. The sizes suit the whole US download, for which the driver also needs 35 GB of disk.
set -eu
exec spark-submit --master k8s://https://YOUR_API_SERVER --deploy-mode cluster \
  --conf spark.kubernetes.container.image=YOUR_REGISTRY/patent-spark \
  --conf spark.kubernetes.authenticate.driver.serviceAccountName=spark \
  --conf spark.kubernetes.driverEnv.MLFLOW_TRACKING_URI=http://YOUR_MLFLOW_SERVER \
  --num-executors 4 --executor-cores 4 --executor-memory 12g --driver-memory 4g \
  --conf spark.executor.memoryOverhead=8g --conf spark.driver.memoryOverhead=5g \
  local:///opt/jobs/retrain.py s3a://YOUR_BUCKET/inbox \
  --workspace s3a://YOUR_BUCKET/workspace --config cluster
