"""The HTTP routes, one module for each family."""

from importlib import import_module
from pkgutil import iter_modules

from claimgraph.api.wire.routes import Route

ROUTES: list[Route] = [
    route
    for module in iter_modules(__path__)
    for route in import_module(f"{__name__}.{module.name}").router.routes
]
