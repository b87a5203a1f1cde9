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
first_of: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
# The older kind of predictor can give its program away, so it keeps the Config that it came from.
config_of: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()
twin_of: WeakKeyDictionary[Any, tuple[Any, list[object]]] = WeakKeyDictionary()


def guard(core: ModuleType) -> None:
    create_unguarded = core.create_paddle_predictor

    def prepared(config: Any) -> tuple[Any, list[object]]:
        if not isinstance(config, core.AnalysisConfig):
            return config, []
        # The caller may go on to use the original configuration for another model.
        copy = core.AnalysisConfig(config)
        return copy, make_runnable(copy, core)

    def record(made: Any, config: Any, needs: list[object]) -> None:
        needs_of[made] = needs
        if isinstance(made, core.AnalysisPredictor):
            config_of[made] = core.AnalysisConfig(config)

    def creating(create: Callable[..., Any], config: Any) -> Any:
        adjusted, needs = prepared(config)
        predictor = create(adjusted)
        record(predictor, config, needs)
        return predictor

    def constructing(construct: Callable[..., None], made: Any, config: Any, *rest: Any) -> None:
        adjusted, needs = prepared(config)
        construct(made, adjusted, *rest)
        record(made, config, needs)

    def cloning(clone: Callable[..., Any], source: Any, *arguments: Any) -> Any:
        predictor = clone(source, *arguments)
        # The clones of a .pdmodel lose their parameters when the first predictor is freed.
        first = first_of[predictor] = first_of.get(source, source)
        needs_of[predictor] = needs_of.get(first, [])
        return predictor

    def showing_program(show: Callable[..., Any], predictor: Any) -> Any:
        """The engine's operator means nothing to another process, so a twin without it answers."""
        predictor = first_of.get(predictor, predictor)
        if predictor not in config_of:
            return show(predictor)
        if predictor not in twin_of:
            config = core.AnalysisConfig(config_of[predictor])
            needs = make_runnable(config, core, with_engine=False)
            twin_of[predictor] = create_unguarded(config), needs
        return show(twin_of[predictor][0])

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
    for name in ("program", "get_serialized_program"):
        wrap(core.AnalysisPredictor, name, showing_program)
    wrap(core.PredictorPool, "__init__", constructing)
    wrap(core.PredictorPool, "retrieve", retrieving)
