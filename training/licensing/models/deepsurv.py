"""DeepSurv (Katzman et al., 2018): a network's output is the log hazard ratio."""

from patent_spark.licensing.models.fitted import FittedModel
from training.licensing.calibration import proportional_hazards
from training.licensing.fitting import Fitting
from training.licensing.loop import train_network
from training.licensing.objectives import CoxObjective


def fit(fitting: Fitting) -> FittedModel:
    network = fitting.new_tower(heads=1)
    train_network(fitting, "deepsurv", network, CoxObjective(fitting.team, fitting.days))
    return proportional_hazards(fitting, network)
