import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sksurv.linear_model.coxph import BreslowEstimator, CoxPHOptimizer

from patent_spark.licensing.models.networks import encode, layers
from tests.support import labels, survival_samples
from training.distributed.process_group import ProcessGroup
from training.licensing.models.cure import CureLikelihood
from training.licensing.models.dnn import Classification
from training.licensing.objectives import CoxObjective
from training.licensing.risk_sets import breslow_baseline, partial_likelihood

TIES = st.sampled_from(["breslow", "efron"])


@pytest.mark.parametrize("scores", [[0.0, 1.0], [1.0, 0.0]])
def test_tied_events_in_either_order(scores):
    fit = partial_likelihood(np.array(scores), labels([1, 1], [0, 0]), ProcessGroup(), days=1)
    assert fit.loss == pytest.approx(1.6265, abs=1e-4)


@given(survival_samples(), TIES)
def test_partial_likelihood_matches_scikit_survival(sample, ties):
    event, duration, risk = sample
    oracle = CoxPHOptimizer(risk[:, None], event, duration.astype(float), np.zeros(1), ties)
    fit = partial_likelihood(risk, labels(event, duration), ProcessGroup(), 40, ties)
    assert fit.loss == pytest.approx(oracle.nlog_likelihood(np.ones(1)) * len(risk))


@given(survival_samples(), TIES)
def test_gradient_matches_finite_differences(sample, ties):
    event, duration, risk = sample
    rows = labels(event, duration, weight=np.where(event, 1, 3.5))
    numeric = approx_fprime(
        risk, lambda r: partial_likelihood(r, rows, ProcessGroup(), 40, ties).loss, 1e-7
    )
    assert partial_likelihood(risk, rows, ProcessGroup(), 40, ties).gradient == pytest.approx(
        numeric, abs=1e-4
    )


@given(survival_samples(), st.floats(-200, 200))
def test_a_weight_stands_for_copies_and_a_shift_changes_nothing(sample, shift):
    event, duration, risk = sample
    copies = np.where(event, 1, 3)
    weighted = partial_likelihood(risk + shift, labels(event, duration, copies), ProcessGroup(), 40)
    copied = labels(event.repeat(copies), duration.repeat(copies))
    assert weighted.loss == pytest.approx(
        partial_likelihood(risk.repeat(copies), copied, ProcessGroup(), 40).loss
    )


def test_a_batch_with_no_event_has_a_zero_loss_that_is_still_attached():
    outputs = torch.ones(3, 1, requires_grad=True)
    loss, events = CoxObjective(ProcessGroup(), 10)(outputs, labels([0, 0, 0], [1, 2, 3]))
    loss.backward()
    assert (loss.item(), events, outputs.grad.abs().sum().item()) == (0, 0, 0)


@given(survival_samples(min_rows=40))
def test_baseline_is_breslows_at_its_knots_and_always_rises(sample):
    event, duration, risk = sample
    days, hazard, tail_rate = breslow_baseline(risk, labels(event, duration))
    oracle = BreslowEstimator().fit(risk, event, duration).cum_baseline_hazard_
    assert hazard[1:] == pytest.approx([oracle(day) for day in days[1:]])
    assert (np.diff(hazard) > 0).all() and tail_rate > 0


@pytest.mark.parametrize("points", [None, (20, 50)])
def test_cure_likelihood_is_the_papers_formula(points):
    torch.manual_seed(0)
    likelihood = CureLikelihood(1000, points).eval()
    outputs = torch.tensor([[0.3, -0.5], [-1.0, 0.8], [2.0, 0.1], [-2.0, 1.0]])
    rows = labels([1, 0, 1, 0], [100, 400, 0, 999], weight=[1, 5, 1, 5])
    expected = 0.0
    with torch.no_grad():
        for (a, r), event, days, weight in zip(
            outputs.tolist(), rows.event, rows.duration_days, rows.weight, strict=True
        ):
            times = np.linspace(0, days / 1000, 2000)
            h0 = likelihood.hazard(torch.tensor(times).float()).numpy()
            p, survival = 1 / (1 + np.exp(-a)), np.exp(-np.trapezoid(h0, times) * np.exp(r))
            chance = p * h0[-1] * np.exp(r) * survival if event else 1 - p + p * survival
            expected -= weight * np.log(chance)
        assert likelihood(outputs, rows)[0].item() == pytest.approx(expected, rel=1e-4)


def test_cure_likelihood_survives_extreme_outputs():
    outputs = torch.tensor([[-200.0, -200.0], [200.0, 200.0], [200.0, -200.0]], requires_grad=True)
    loss, _ = CureLikelihood(1000, None)(outputs, labels([1, 0, 1], [10, 900, 5]))
    loss.backward()
    assert loss.isfinite() and outputs.grad.isfinite().all()


def test_a_patent_too_young_for_the_horizon_is_neither_class():
    rows = labels([1, 1, 1, 0, 0], [100, 100, 500, 200, 900], follow_up=[900, 200, 900, 200, 900])
    known, positive = Classification(365, True, rows).targets(rows)
    assert (known.tolist(), positive.tolist()) == ([1, 0, 1, 0, 1], [1, 0, 0, 0, 0])
    known, positive = Classification(365, False, rows).targets(rows)
    assert (known.all(), positive.tolist()) == (True, [1, 1, 0, 0, 0])


def test_class_weights_give_both_classes_the_same_pull():
    rows = labels([1] + [0] * 9, [10] + [900] * 9, follow_up=[900] * 10)
    logits = torch.zeros(10, 1, requires_grad=True)
    Classification(365, True, rows)(logits, rows)[0].backward()
    assert logits.grad[0].item() == pytest.approx(-logits.grad[1:].sum().item())


@pytest.mark.parametrize("rows", [0, 7])
def test_the_encoder_has_the_values_and_gradients_of_plain_layers(rows):
    torch.manual_seed(0)
    encoder, given = layers([9, 4, 3], 0), [torch.randn(rows, 2), torch.randn(rows, 4).half()]
    learnt = [torch.randn(rows, width, requires_grad=True) for width in (1, 2)]
    ours, plain = encode(encoder, given, learnt), encoder(torch.cat([*given, *learnt], dim=1))
    torch.testing.assert_close(ours, plain)
    weights, wanted = torch.randn(rows, 3), [*learnt, *encoder.parameters()]
    torch.testing.assert_close(*(torch.autograd.grad(y, wanted, weights) for y in (ours, plain)))
