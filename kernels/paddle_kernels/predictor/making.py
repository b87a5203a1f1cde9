"""Wrap everything in libpaddle that makes a predictor."""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from . import turns
from .configuration import make_runnable
from .wrapping import wrap


@dataclass
class Origin:
    """What a predictor, its clones or a pool were made from."""

    needs: list[object]
    # With the engine: the Config as it was used, and for the older kind of predictor, as given.
    adjusted: Any = None
    given: Any = None
    # The same model without the engine, and what that needs.
    twin: tuple[Any, list[object]] | None = None

    @property
    def stretch_numbers(self) -> list[int]:
        return [number for need in self.needs for number in getattr(need, "numbers", ())]


origin_of: WeakKeyDictionary[Any, Origin] = WeakKeyDictionary()
# The pool or the first predictor, whose parameters a predictor shares.
owner_of: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def guard(core: ModuleType) -> None:
    # The caller may go on to use a configuration for another model, and Paddle uses one up.
    copy = core.AnalysisConfig
    create_newer, create_older = core.create_predictor, core.create_paddle_predictor

    def prepared(config: Any, is_older_kind: bool) -> tuple[Any, Origin]:
        if not isinstance(config, core.AnalysisConfig):
            return config, Origin([])
        adjusted = copy(config)
        origin = Origin(make_runnable(adjusted, core))
        if origin.stretch_numbers:
            origin.adjusted, origin.given = copy(adjusted), copy(config) if is_older_kind else None
        return adjusted, origin

    def creating(create: Callable[..., Any], config: Any) -> Any:
        adjusted, origin = prepared(config, create is create_older)
        predictor = create(adjusted)
        origin_of[predictor] = origin
        return predictor

    def constructing(construct: Callable[..., None], made: Any, config: Any, *rest: Any) -> None:
        adjusted, origin = prepared(config, isinstance(made, core.AnalysisPredictor))
        construct(made, adjusted, *rest)
        origin_of[made] = origin

    def cloning(clone: Callable[..., Any], source: Any, *arguments: Any) -> Any:
        # Freeing any clone of a .pdmodel frees the parameters of them all. Beside the engine so
        # few remain that each can have its own.
        origin = origin_of.get(source, Origin([]))
        if origin.adjusted:
            create = create_older if isinstance(source, core.AnalysisPredictor) else create_newer
            predictor = create(copy(origin.adjusted))
        else:
            predictor = clone(source, *arguments)
            owner_of[predictor] = owner_of.get(source, source)
        origin_of[predictor] = origin
        return predictor

    def showing_program(show: Callable[..., Any], predictor: Any) -> Any:
        """The engine's operator means nothing to another process, so a twin without it answers."""
        origin = origin_of.get(predictor)
        if not (origin and origin.given):
            return show(predictor)
        if not origin.twin:
            config = copy(origin.given)
            needs = make_runnable(config, core, with_engine=False)
            origin.twin = create_older(config), needs
        return show(origin.twin[0])

    def retrieving(retrieve: Callable[..., Any], pool: Any, index: int) -> Any:
        predictor = retrieve(pool, index)
        owner_of[predictor], origin_of[predictor] = pool, origin_of[pool]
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
