"""What every command shares: the options that name a store, and the two ways to answer."""

import re
from collections.abc import Callable, Collection
from functools import cached_property, wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from claimgraph.api.cli import terminal
from claimgraph.graph.errors import Invalid, NotFound, Refusal

if TYPE_CHECKING:
    from pydantic import BaseModel

    from claimgraph.api.settings import Settings
    from claimgraph.graph.access.caller import Caller
    from claimgraph.graph.service import ClaimGraph

T = TypeVar("T")
M = TypeVar("M", bound="BaseModel")


def _shared(name: str, kind: Any, description: str, default: object = None) -> Parameter:
    option = typer.Option(f"--{name}", help=description, rich_help_panel="Store and output")
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option])


_SHARED = (
    _shared("data", Path | None, "The data folder. By default, one in your user data directory."),
    _shared("neo4j", str | None, "The URI of a Neo4j server, in place of a data folder."),
    _shared("org", str | None, "The organization, if the store holds several."),
    _shared("json", bool, "Answer in JSON.", default=False),
)


class Invocation:
    def __init__(self, json: bool, **flags: object) -> None:
        self.json, self._flags = json, flags

    def override(self, **flags: object) -> None:
        """None stands for a flag that was not given, and leaves an earlier one as it is."""
        self._flags |= {name: flag for name, flag in flags.items() if flag is not None}
        vars(self).pop("settings", None)

    @cached_property
    def settings(self) -> "Settings":
        from claimgraph.api.settings import Settings

        return Settings.overridden(self._flags)

    @cached_property
    def graph(self) -> "ClaimGraph":
        # Only a serving process compiles contexts, so only that needs the model.
        return self.settings.model_copy(update={"embeddings": False}).open_graph()

    def require_store(self) -> None:
        if not self.settings.has_store:
            raise NotFound(f"There is no store in {self.settings.folder}. Name its folder with --data.")

    def operator(self, about: str | None = None, *, create: bool = False) -> "Caller":
        if not create:
            self.require_store()
        return self.graph.operator(self.settings.org, about=about, create=create)

    def read(self, question: Callable[..., T], *args: object, about: str | None = None) -> T:
        caller = self.operator(about)
        return self.graph.read(caller, question, *args)

    def write(self, action: Callable[..., T], *args: object, about: str | None = None) -> T:
        caller = self.operator(about)
        return self.graph.write(caller, action, *args)

    def answer(self, result: T, in_words: Callable[[T], None]) -> None:
        if self.json:
            from pydantic_core import to_jsonable_python

            terminal.show_json(to_jsonable_python(result))
        else:
            in_words(result)

    def close(self) -> None:
        if graph := vars(self).pop("graph", None):
            graph.store.close()


def given(model: type[M], **options: object) -> M:
    """A command's options as the input of a rule, checked as a request would be."""
    from claimgraph.graph.inputs import parse

    return parse(model, options)


def without_limit(query: M) -> M:
    """The operator has no need of the limit on a page's size."""
    return query.model_copy(update={"limit": 2**30})


def _in_terms_of(options: Collection[str], message: str) -> str:
    """A rule names the field of a request, which here was an option."""
    if (field := re.match(r'Field "(\w+?)(_id)?"', message)) and field[1] in options:
        return f"--{field[1].replace('_', '-')}{message[field.end() :]}"
    return message


def _require_text(options: Collection[object]) -> None:
    """Python hands over the bytes of an argument that it cannot decode as lone surrogates."""
    for option in options:
        for each in option if isinstance(option, list) else [option]:
            if isinstance(each, str) and re.search(r"[\ud800-\udfff]", each):
                raise Invalid(f'The argument "{each}" is not UTF-8 text. Check the terminal\'s encoding.')


def command(run: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options, as its first argument, and show a refusal as one line."""

    @wraps(run)
    def with_shared_options(**options: Any) -> None:
        invocation = Invocation(**{shared.name: options.pop(shared.name) for shared in _SHARED})
        try:
            _require_text(options.values())
            run(invocation, **options)
        except Refusal as refusal:
            terminal.complain(_in_terms_of(options, refusal.message))
            raise typer.Exit(1) from None
        except BrokenPipeError:
            raise  # The reader, such as `head`, has had enough. Typer then exits in silence.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            terminal.complain(f"{place}{error.strerror or error}.")
            raise typer.Exit(1) from None
        finally:
            invocation.close()

    own = list(signature(run).parameters.values())[1:]
    with_shared_options.__signature__ = signature(run).replace(parameters=[*own, *_SHARED])  # type: ignore[attr-defined]
    with_shared_options.__annotations__ = {each.name: each.annotation for each in (*own, *_SHARED)}
    return with_shared_options
