"""One file a command, each runnable by `spark-submit`."""
