"""What we know of one predictor, and its fallback: the same model without the engine."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ..fixes.wrapping import Function
from . import tensors
from .family import Family
from .turns import Turns


@dataclass
class Route:
    """Clones that share their parameters share this too."""

    # A parameter that the engine holds has been given new values, which only the fallback has.
    avoids_engine: bool = False
    # The other variables that were written through a handle. The fallback needs their values.
    written: set[str] = field(default_factory=set)


class Member:
    """It holds no reference to its predictor, which would then never be freed."""

    def __init__(self, family: Family, route: Route | None = None) -> None:
        self.family, self.route = family, route or Route()
        # The parameters whose values the engine holds. Their handles are the fallback's.
        self.frozen = family.rewritten.frozen if family.rewritten else frozenset()
        # A hook runs inside run(), and may use the handles.
        self.lock = threading.RLock()
        self.turns = Turns()
        # The inputs whose storage is their own, so that a write needs no preparation.
        self.plain_inputs: set[str] = set()
        # Paddle borrows the storage of these tensors, and does not keep them alive.
        self.lent: dict[str, Any] = {}
        # Those of them that are strided views. Their values are copied for each run.
        self.views: dict[str, Any] = {}
        self.hooks: list[Callable[[Any], None]] = []
        self.fallback: Any = None
        self.fallback_answered = False

    def for_clone(self) -> "Member":
        return Member(self.family, self.route if self.family.shares_scope else None)

    def without_engine(self) -> Any:
        if self.fallback is None:
            self.fallback = self.family.fallback()
            for register in self.hooks:
                register(self.fallback)
        return self.fallback

    def add_hook(self, register: Callable[[Any], None]) -> None:
        self.hooks.append(register)
        if self.fallback is not None:
            register(self.fallback)

    def note_write(self, name: str) -> None:
        if name in self.frozen:
            self.route.avoids_engine = True
        else:
            self.route.written.add(name)

    def prepare_copy(self, predictor: Any, handle: Any, name: str) -> None:
        """Paddle copies into the storage that is there, which may be the user's or a clone's."""
        is_input = name in predictor.get_input_names()
        if name in self.lent or not (is_input or self.family.shares_scope):
            tensors.unshare(handle)
        self.lent.pop(name, None)
        self.views.pop(name, None)
        self.note_write(name)
        if is_input:
            self.plain_inputs.add(name)

    def borrow(self, handle: Any, name: str, tensor: Any) -> None:
        self.note_write(name)
        self.plain_inputs.discard(name)
        self.lent[name] = tensor
        self.views.pop(name, None)
        if tensors.gather(tensors.behind(handle), tensor):
            self.views[name] = tensor

    def refresh_views(self, predictor: Any) -> None:
        for name, view in self.views.items():
            owner = self.fallback if name in self.frozen else predictor
            tensors.gather(tensors.behind(self.family.api.handle(owner, name)), view)

    def take_inputs(self, predictor: Any, inputs: Any) -> list[Any]:
        """A run that brings its inputs puts their storage in the place of what was there."""
        self.turns.replace_inputs()
        self.plain_inputs.clear()
        for name in predictor.get_input_names():
            self.lent[name] = None
            self.views.pop(name, None)
        return [tensors.contiguous(tensor) for tensor in inputs]

    def refusal_in(self, error: Exception) -> str:
        """The engine's reason, if it is the engine that would not take a run's inputs."""
        from ..engine import REFUSAL

        lines = str(error).splitlines() if self.family.rewritten else []
        return next((line[line.index(REFUSAL) :] for line in lines if REFUSAL in line), "")

    def run_fallback(
        self, predictor: Any, refusal: str, run: Function, /, *arguments: Any, **keywords: Any
    ) -> Any:
        try:
            fallback, handle = self.without_engine(), self.family.api.handle
            for name in {*predictor.get_input_names(), *self.route.written}:
                tensors.assign(handle(fallback, name), handle(predictor, name))
            self.fallback_answered = True
            return run(fallback, *arguments, **keywords)
        except Exception as error:
            # The engine's reason is often the clearer one.
            if refusal:
                error.args = (f"{error}\n{refusal}",)
            raise
