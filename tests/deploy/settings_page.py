"""Writes docs/settings.md from the settings classes: `python -m tests.deploy.settings_page`."""

import tomllib
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_json

from handoff_cli.settings import AllSettings
from handoff_shared.destinations.base import DestinationSettings
from handoff_shared.destinations.registry import adapter

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "settings.md"
WORDS = {"bool": "boolean", "int": "integer", "float": "number", "str": "text", "Path": "path"}
WORDS |= {"SecretStr": "secret", "HttpUrl": "URL", "IPvAnyNetwork": "network"}

OPENING = """\
# Settings

<!-- Made from the settings classes by `.venv/bin/python -m tests.deploy.settings_page`. -->

All five services read one TOML file, named by `--config` or `HANDOFF_CONFIG`. A variable stands
over the file: `HANDOFF_`, then the key, with two underscores for each level, as in
`HANDOFF_KAFKA__PASSWORD`. An unknown key in the file is refused at start. Changes need a restart.

A key that ends in `_s` is in seconds. One that ends in `_env` names the variable that holds a
secret. With Helm, these keys go under `config`: see [Deployment](deployment.md).
"""

CLOSING = """\
## Variables with no key

| variable | meaning |
|---|---|
| `HANDOFF_CONFIG` | The TOML file. |
| `HANDOFF_URL`, `HANDOFF_TOKEN` | Where client commands find Handoff, and their API token. |
| `HANDOFF_CACHE_DIR` | Where fetched programs and models are kept. |
| `HANDOFF_MODELS_DIR` | The local models, as `handoff models FOLDER` leaves them. Else the cache. |
| `PGSSLMODE`, `PGSSLROOTCERT`, `PGSSLCERT`, `PGSSLKEY` | TLS to Postgres, as for `psql`. |
| `OTEL_EXPORTER_OTLP_ENDPOINT` | Turns on [traces](monitoring.md#traces). |
"""


def page():
    return "\n".join([OPENING, *_sections("General", "", AllSettings), CLOSING])


def _sections(title, path, model):
    """A table of the model's plain keys, and then a section for each table inside it."""
    fields = model.model_fields
    inner = {name: field for name, field in fields.items() if _models(field.annotation)}
    yield _table(f"## {title}", model, [name for name in fields if name not in inner])
    for name, field in inner.items():
        table = path + name + (".NAME" if get_origin(field.annotation) is dict else "")
        models = _models(field.annotation)
        if models[1:]:
            yield from _kinds(f"## `[{table}]`", models)
        else:
            yield from _sections(f"`[{table}]`", f"{table}.", *models)
        if models == [DestinationSettings]:
            yield from _kinds_of_destination()


def _kinds(heading, models):
    """The keys that every kind has alike, and then each kind's own."""
    rows = [{_row(model, name): name for name in model.model_fields} for model in models]
    common = [name for row, name in rows[0].items() if all(row in each for each in rows)]
    yield _table(heading, models[0], common)
    for model in models:
        [kind] = get_args(model.model_fields["kind"].annotation)
        own = [name for name in model.model_fields if name not in ("kind", *common)]
        yield _table(f'### What `kind = "{kind}"` adds', model, ["kind", *own])


def _kinds_of_destination():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    common = {_row(DestinationSettings, name) for name in DestinationSettings.model_fields}
    for kind in project["entry-points"]["handoff.destinations"]:
        model = adapter(kind).Settings
        own = [name for name in model.model_fields if _row(model, name) not in common]
        yield _table(f'### What `kind = "{kind}"` adds or changes', model, own)


def _table(heading, model, names):
    rows = "".join(_row(model, name) for name in names)
    return f"{heading}\n\n| key | values | default | meaning |\n|---|---|---|---|\n{rows}"


def _row(model, name):
    field = model.model_fields[name]
    default = field.get_default(call_default_factory=True)
    if field.is_required():
        shown = "required"
    else:
        shown = "" if default in (None, "", [], {}) else f"`{to_json(default).decode()}`"
    declared = (vars(each).get("__pydantic_fields__", {}).get(name) for each in model.__mro__)
    meaning = next((each.description for each in declared if each and each.description), "")
    cells = [f"`{name}`", _values(field.annotation), shown.replace(",", ", "), meaning]
    return "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in cells) + " |\n"


def _models(annotation):
    if get_origin(annotation):
        return [model for each in get_args(annotation) for model in _models(each)]
    return (
        [annotation] if isinstance(annotation, type) and issubclass(annotation, BaseModel) else []
    )


def _values(annotation):
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _values(arguments[0])
    if origin in (Union, UnionType):
        return " or ".join(_values(each) for each in arguments if each is not NoneType)
    if origin is dict:
        return f"table of {_values(arguments[1])}"
    if origin is Literal:
        return ", ".join(f"`{each}`" for each in arguments)
    if origin:
        return f"list of {_values(arguments[0])}"
    if issubclass(annotation, Enum):
        return ", ".join(f"`{each.value}`" for each in annotation)
    return WORDS.get(annotation.__name__, annotation.__name__)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
