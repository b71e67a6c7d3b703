# A starting point for a cluster. Spark's own sizes go to spark-submit; see conf/deploy.
train:
  workers: 4
checkpoint:
  seconds: 600
