"""Real ranks on Spark. A launch takes seconds, so each one checks several things."""

import gc

import numpy as np
import psutil
import pytest
import torch

from patent_spark.errors import UserError
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.settings.sections import TrainSettings
from tests.support import SHAPE, feature_rows, fitting_on, labels, write_features
from training.distributed.launch import Workers
from training.distributed.process_group import ProcessGroup
from training.distributed.xgboost_tasks import Boosting, train_trees
from training.licensing.objectives import CoxObjective
from training.licensing.optimiser import DistributedAdam
from training.licensing.worker import fit_model


def make_work(path, driver_pid):
    fresh = feature_rows(500, "test", seed=2)
    one_event = labels([1, 0, 0, 0, 0, 0], [3, 5, 7, 2, 9, 4])
    held_out = feature_rows(600, "validation", 1)
    table = write_features(path, feature_rows(2500, "train"), held_out)  # one row group a file

    def work(process_group):
        inputs = Inputs.from_arrow(fresh, SHAPE)
        results = {"group": (type(process_group).__name__, process_group.size)}
        for name in ("cox", "dnn", "deepsurv", "cure"):
            context = fitting_on(
                table, "train.max_epochs=6", "cox.penalty=1", process_group=process_group
            )
            results[name] = fit_model(context, name).predict(inputs)["p_3y"]
        results["validation_days"] = np.sort(context.validation.labels.duration_days)

        # With two workers, the second has no event in the first step and no row in the second.
        context = fitting_on(table, "network.dropout=0", process_group=process_group)
        network = context.new_tower(heads=1)
        optimiser = DistributedAdam(network, network.assignees, process_group, 0)
        for cut in (3, 6):
            own = [(0, 6)] if process_group.size == 1 else [(0, cut), (cut, 6)]
            start, stop = own[process_group.rank]
            rows = type(one_event)(*(column[start:stop] for column in one_event))
            loss = CoxObjective(process_group, 10)(network(inputs.rows(start, stop)), rows)
            optimiser.step(*loss, 0.01, None)
        with torch.no_grad():
            risk = network(inputs)
            results["risks_by_rank"] = process_group.gather((risk - risk.mean()).T).numpy()

        family = [psutil.Process(driver_pid), *psutil.Process(driver_pid).children(recursive=True)]
        sockets = [s for p in family if "python" in p.name() for s in p.net_connections("tcp")]
        results["listening_on"] = {s.laddr.ip for s in sockets if s.status == "LISTEN"}
        return results

    return work, held_out


@pytest.mark.parametrize(
    ("backend", "carrier"), [("horovod", "HorovodGroup"), ("torch", "TorchGroup")]
)
def test_two_workers_fit_the_same_models_as_one(spark, workspace, tmp_path, backend, carrier):
    work, held_out = make_work(tmp_path / "features", psutil.Process().pid)
    one = work(ProcessGroup())
    two = Workers(workspace, backend, count=2).run(work)

    assert two["group"] == (carrier, 2)
    assert two["validation_days"].tolist() == sorted(held_out["duration_days"].to_pylist())
    assert two["cox"] == pytest.approx(one["cox"], abs=1e-4)
    for name in ("dnn", "deepsurv", "cure"):
        assert np.corrcoef(one[name], two[name])[0, 1] > 0.97
        assert two[name].mean() == pytest.approx(one[name].mean(), rel=0.05)
    for risks in two["risks_by_rank"]:
        assert np.corrcoef(risks, one["risks_by_rank"][0])[0, 1] > 0.999
    assert (two["risks_by_rank"][0] == two["risks_by_rank"][1]).all()
    if backend == "horovod":
        assert two["listening_on"] == {"127.0.0.1"}


def test_more_workers_than_slots_is_an_error(spark, workspace):
    with pytest.raises(UserError, match=r"needs 999 workers, but Spark can run only \d+ tasks"):
        Workers.of(workspace, TrainSettings(workers=999), training_patents=1000)


def test_local_mode_trains_in_the_driver_however_large_the_data(spark, workspace):
    workers = Workers.of(workspace, TrainSettings(), training_patents=10**7)
    assert workers.run(lambda process_group: psutil.Process().pid) == psutil.Process().pid


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_failed_xgboost_worker_is_one_error_with_its_cause_in_the_log(spark, workspace):
    workspace.create()
    workers, no_features = Workers(workspace, "horovod", count=1), spark.range(1, numPartitions=1)
    with pytest.raises(UserError, match="worker failed"), workers.reserved():
        train_trees(no_features, 1, Boosting({}, max_trees=1, patience=1))
    gc.collect()  # XGBoost's tracker must end quietly
    assert "held_out" in workspace.log_file.read_text()
