"""Each call is written once, as a coroutine, and has a blocking twin.

A blocking client's link never suspends, so its coroutines run to their end in one step. That needs no event
loop, and so works inside one that is already running. A descriptor's overloads give each twin its own type.
"""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

P = ParamSpec("P")
T = TypeVar("T")


class Blocking:
    """A client whose calls return their answers."""


class Awaited:
    """A client whose calls are awaited."""


def finished(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    coroutine.close()
    raise RuntimeError("A blocking call tried to suspend.")


def drained(items: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    try:
        while True:
            yield finished(anext(items))
    except StopAsyncIteration:
        return
    finally:
        finished(items.aclose())


class _Twins:
    def __init__(self, awaited: Callable[..., Any], to_the_end: Callable[[Any], Any]) -> None:
        @wraps(awaited)
        def blocking(*args: object, **fields: object) -> Any:
            return to_the_end(awaited(*args, **fields))

        self._awaited, self._blocking = awaited, blocking

    def _bound(self, client: object, owner: type) -> Any:
        twin = self._blocking if issubclass(owner, Blocking) else self._awaited
        return twin if client is None else MethodType(twin, client)


class Answers(_Twins, Generic[P, T]):
    """A call with one answer."""

    def __init__(self, call: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        super().__init__(call, finished)

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: Awaited, owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client, owner)


class Yields(_Twins, Generic[P, T]):
    """A call that is iterated over."""

    def __init__(self, call: Callable[Concatenate[Any, P], AsyncGenerator[T, None]]) -> None:
        super().__init__(call, drained)

    @overload
    def __get__(self, client: Blocking, owner: type) -> Callable[P, Generator[T, None, None]]: ...
    @overload
    def __get__(self, client: Awaited, owner: type) -> Callable[P, AsyncGenerator[T, None]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self._bound(client, owner)
