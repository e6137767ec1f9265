"""Share a group of options between commands. Typer reads options from a function's signature."""

import inspect
from collections.abc import Callable
from typing import Any


def expand_option_group(
    wrapper: Callable[..., None], group: type, *extra_parameters: inspect.Parameter
) -> Callable[..., None]:
    """In `wrapper`'s signature, replace the parameter of type `group` with that type's fields."""
    parameters = list(extra_parameters)
    for parameter in inspect.signature(wrapper).parameters.values():
        is_group = parameter.annotation is group
        parameters += inspect.signature(group).parameters.values() if is_group else [parameter]
    parameters = [item.replace(kind=inspect.Parameter.KEYWORD_ONLY) for item in parameters]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def pop_option_group(options: dict[str, Any], group: type) -> dict[str, Any]:
    """Remove the fields of `group` from `options`, and return them."""
    return {name: options.pop(name) for name in inspect.signature(group).parameters}
