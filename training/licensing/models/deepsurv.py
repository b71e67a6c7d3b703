"""DeepSurv (Katzman et al., 2018): a network's output is the log hazard ratio."""

from patent_spark.licensing.models.fitted import FittedModel
from training.licensing.calibration import proportional_hazards
from training.licensing.context import TrainingContext
from training.licensing.loop import train_network
from training.licensing.objectives import CoxObjective


def fit(context: TrainingContext) -> FittedModel:
    network = context.new_tower(heads=1)
    train_network(context, "deepsurv", network, CoxObjective(context.process_group, context.days))
    return proportional_hazards(context, network)
