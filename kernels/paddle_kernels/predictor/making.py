"""Wrap everything in libpaddle that makes a predictor."""

from collections.abc import Callable
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from . import turns
from .configuration import make_runnable
from .wrapping import wrap

# What each predictor or pool needs for as long as it lives.
needs_of: WeakKeyDictionary[Any, list[object]] = WeakKeyDictionary()


def guard(core: ModuleType) -> None:
    def prepared(config: Any) -> tuple[Any, list[object]]:
        if not isinstance(config, core.AnalysisConfig):
            return config, []
        # The caller may go on to use the original configuration for another model.
        copy = core.AnalysisConfig(config)
        return copy, make_runnable(copy, core)

    def creating(create: Callable[..., Any], config: Any) -> Any:
        config, needs = prepared(config)
        predictor = create(config)
        needs_of[predictor] = needs
        return predictor

    def constructing(construct: Callable[..., None], made: Any, config: Any, *rest: Any) -> None:
        config, needs = prepared(config)
        construct(made, config, *rest)
        needs_of[made] = needs

    def cloning(clone: Callable[..., Any], source: Any, *arguments: Any) -> Any:
        predictor = clone(source, *arguments)
        needs_of[predictor] = needs_of.get(source, [])
        return predictor

    def retrieving(retrieve: Callable[..., Any], pool: Any, index: int) -> Any:
        predictor = retrieve(pool, index)
        needs_of[predictor] = [pool]
        turns.join_pool(predictor, pool, index)
        return predictor

    wrap(core, "create_predictor", creating)
    wrap(core, "create_paddle_predictor", creating)
    for kind in (core.AnalysisPredictor, core.PaddleInferPredictor):
        wrap(kind, "__init__", constructing)
        wrap(kind, "clone", cloning)
    wrap(core.PredictorPool, "__init__", constructing)
    wrap(core.PredictorPool, "retrieve", retrieving)
