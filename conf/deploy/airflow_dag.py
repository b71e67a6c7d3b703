"""Retrains every night in Airflow 3. The task's XCom is the JSON summary."""

import os
from datetime import datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

BUSY = 4

with DAG("patent_spark", start_date=datetime(2026, 1, 1), schedule="30 2 * * *", max_active_runs=1):
    BashOperator(
        task_id="retrain",
        bash_command='"$CHECKOUT/.venv/bin/patent-spark" retrain inbox',
        env={"CHECKOUT": os.environ.get("PATENT_SPARK_CHECKOUT", "/opt/patent-spark")},
        append_env=True,
        cwd=os.environ.get("PATENT_SPARK_DATA", "/srv/patents"),
        skip_on_exit_code=BUSY,
        retries=1,  # a second run goes on from where the first was cut off
    )
