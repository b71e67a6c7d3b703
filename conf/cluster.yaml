# A starting point for a cluster. Spark's own sizes go to spark-submit; see conf/deploy.
# train.workers is left to its default, which follows the executors and the data.
checkpoint:
  seconds: 600
