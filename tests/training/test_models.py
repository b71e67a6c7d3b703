import copy

import numpy as np
import pytest
import torch
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv

from patent_spark.errors import UserError
from patent_spark.licensing.features.featuriser import InputShape
from patent_spark.licensing.models.fitted import FittedModel
from patent_spark.licensing.models.inputs import Inputs
from patent_spark.licensing.models.networks import Dropout, Linear, Tower
from patent_spark.settings import load_settings
from tests.support import SHAPE, feature_rows, fitting_on, write_features
from training.licensing import batch_cache
from training.licensing.loop import Schedule
from training.licensing.models import cox
from training.licensing.optimiser import DistributedAdam
from training.licensing.worker import fit_model

MODELS = ["cox", "dnn", "deepsurv", "cure"]
TRAIN, FRESH = feature_rows(2500, "train"), feature_rows(2000, "test", seed=2)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_features(tmp_path_factory.mktemp("f"), TRAIN, feature_rows(600, "validation", 1))


def design_matrix(rows, top):
    """Built apart from the model's own code."""
    matrix = []
    for row in rows.to_pylist():
        classes = [c in row["cpc_ids"] for c in range(SHAPE.cpc_classes)]
        owners = [a in row["assignee_ids"] for a in range(1, top + 1)]
        matrix.append([*row["numbers"], *np.frombuffer(row["text"], np.float16), *classes, *owners])
    return np.array(matrix, float)


@pytest.mark.parametrize("ties", ["breslow", "efron"])
@pytest.mark.parametrize("how", ["in memory", "on disk", "streamed", "scikit-survival"])
def test_cox_coefficients_match_scikit_survival_on_tied_data(table, ties, how, monkeypatch):
    if how == "streamed":
        monkeypatch.setattr(cox, "CACHE_BYTES", 0)
    if how == "on disk":
        monkeypatch.setattr(batch_cache, "MEMORY_BYTES", 0)
    solver = how if how == "scikit-survival" else "lbfgs"
    settings = (
        "cox.penalty=0.1",
        "cox.top_assignees=4",
        f"cox.ties={ties}",
        f"cox.solver={solver}",
    )
    ours = fit_model(fitting_on(table, *settings), "cox").networks[0].coefficients.numpy()
    outcomes = Surv.from_arrays(TRAIN["event"].to_numpy(), TRAIN["duration_days"].to_numpy())
    oracle = CoxPHSurvivalAnalysis(0.1, ties=ties).fit(design_matrix(TRAIN, 4), outcomes)
    assert ours == pytest.approx(oracle.coef_, abs=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_recovers_the_true_probabilities_repeatably(table, name, tmp_path):
    model = fit_model(fitting_on(table, "train.max_epochs=8"), name)
    inputs = Inputs.from_arrow(FRESH, SHAPE)
    chances = model.predict(inputs)
    ratio = np.exp(0.8 * inputs.numbers[:, 0].numpy() - 0.6 * inputs.text[:, 0].float().numpy())
    for years in (1, 3, 5):
        true = 1 - np.exp(-ratio * (365 * years // 30 + 1) * 30 * 0.3 / 2500)
        assert 0.8 < chances[f"p_{years}y"].mean() / true.mean() < 1.25
        assert np.corrcoef(chances[f"p_{years}y"], true)[0, 1] > 0.8
    assert (chances["p_1y"] <= chances["p_3y"]).all() and (chances["p_3y"] <= chances["p_5y"]).all()
    if name == "cure":
        assert (chances["p_5y"] <= chances["p_ever"]).all()

    fit_model(fitting_on(table, "train.max_epochs=8"), name).save(tmp_path)
    # A GPU adds in no fixed order, and the stored model is loaded on the CPU.
    tolerance = 1e-3 if torch.cuda.is_available() else 0
    again = FittedModel.load(tmp_path).predict(inputs)["p_3y"]
    np.testing.assert_allclose(again, chances["p_3y"], rtol=tolerance)


def test_a_deep_network_is_not_decayed_to_a_constant(tmp_path):
    rare = [
        feature_rows(n, split, n, rate=0.03) for n, split in ((9000, "train"), (3000, "validation"))
    ]
    deep = ("network.encoder=64,64", "network.head=64,64", "train.max_epochs=6")
    model = fit_model(fitting_on(write_features(tmp_path, *rare), *deep), "cure")
    chances = model.predict(Inputs.from_arrow(FRESH, SHAPE))["p_3y"]
    assert chances.std() > 0.5 * chances.mean()


def test_a_loss_that_is_not_finite_stops_the_training(table):
    with pytest.raises(UserError, match=r"not finite.*train\.learning_rate"):
        fit_model(fitting_on(table, "train.learning_rate=1e30"), "cure")


def test_the_paper_profile_has_the_papers_sizes():
    settings, shape = load_settings("paper"), InputShape(2, 768, 129, 300)
    assert len(Linear(shape, settings.cox.top_assignees).coefficients) == 999
    tower = Tower(shape, 2, **settings.network.model_dump())
    layers = [
        (m.in_features, m.out_features) for m in tower.modules() if isinstance(m, torch.nn.Linear)
    ]
    assert layers == [(1042, 1024), (1024, 512), *[(512, 256), (256, 128)] * 2, (128, 1), (128, 1)]


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    first, second = (Dropout(0.3)(torch.ones(999, 201)) for _ in range(2))
    assert (first == 0).float().mean().item() == pytest.approx(0.3, abs=0.005)
    assert first.mean().item() == pytest.approx(1, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.09, abs=0.005)


def test_the_schedule_is_a_warm_up_and_then_torchs_plateau_rule():
    losses = [9, 8, 7, 5, 6, 6, 6, 6, 4, 5, 5, 5, 5, 5, 5, 5, 5, 5]
    optimiser = torch.optim.SGD([torch.zeros(1)], lr=1)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=3)
    expected = [1 / 3, 2 / 3, 1, 1]
    for loss in losses[3:-1]:
        plateau.step(loss)
        expected.append(optimiser.param_groups[0]["lr"])
    ours = [Schedule(3, 0.5, 3).rate_factor(losses[:epoch]) for epoch in range(len(losses))]
    assert ours == pytest.approx(expected) and min(ours) == 0.125


@pytest.mark.parametrize("sparse", [False, True])
def test_the_optimiser_is_adam_with_clipping(table, sparse):
    context = fitting_on(table, "network.dropout=0")
    ours = context.new_tower(heads=1)
    plain = copy.deepcopy(ours)
    optimiser = DistributedAdam(
        ours, ours.assignees if sparse else None, context.process_group, 0.01
    )
    adam = torch.optim.Adam(plain.parameters(), lr=0.01, weight_decay=0.01)
    inputs = Inputs.from_arrow(TRAIN[:200], SHAPE)  # touches every assignee
    for _ in range(5):
        optimiser.step((ours(inputs) - 1).square().sum(), 200, 0.01, clip_norm=0.5)
        adam.zero_grad()
        (plain(inputs) - 1).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        adam.step()
    torch.testing.assert_close(ours.state_dict(), plain.state_dict(), atol=1e-4, rtol=0)
