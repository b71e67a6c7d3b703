"""One file a model. Its name is an entry of `train.models`, and it has `fit(context)`."""

import importlib
import pkgutil
from types import ModuleType

from patent_spark.errors import UserError


def check_model_names(names: tuple[str, ...]) -> None:
    """Refuse an unknown or repeated name, without importing any model."""
    known = [module.name for module in pkgutil.iter_modules(__path__)]
    for name in names:
        if name not in known or names.count(name) > 1:
            raise UserError(
                f"train.models cannot hold {name!r} here. "
                f"Name each of these at most once: {', '.join(known)}."
            )


def model_module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")


def fits_on_spark(name: str) -> bool:
    """In place of `fit`, such a model has three steps.

    `start(context)` gives a network on the workers, `fit_on_spark(context, network, workers)`
    improves it through Spark tasks of its own, and `finish(context, network)` gives the model on
    the workers again.
    """
    return getattr(model_module(name), "ON_SPARK", False)


def uses_history(name: str) -> bool:
    """Such a model needs the history."""
    return getattr(model_module(name), "USES_HISTORY", False)
