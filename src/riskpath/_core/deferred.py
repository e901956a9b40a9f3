"""Fields of a record that are worked out when first read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class Later(Generic[_Value]):
    """Stands for what `compute` returns. A copy or a pickle holds that value alone."""

    def __init__(self, compute: Callable[[], _Value]) -> None:
        self.compute = compute

    def __reduce__(self) -> tuple[Any, ...]:
        return _itself, (self.compute(),)


class Deferred(Generic[_Value]):
    """As a dataclass field's default, it lets the field be given as a `Later`."""

    def __init__(self, default_factory: Callable[[], _Value] | None = None) -> None:
        self._default = default_factory and Later(default_factory)

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, record: object, owner: type | None = None) -> _Value:
        if record is None:  # dataclasses ask the class for the default
            if self._default is None:
                raise AttributeError(self._name)
            return self._default  # type: ignore[return-value]
        if isinstance(held := vars(record)[self._name], Later):
            held = vars(record)[self._name] = held.compute()
        return held

    def __set__(self, record: object, value: _Value | Later[_Value]) -> None:
        vars(record)[self._name] = value


def _itself(value: _Value) -> _Value:
    return value
