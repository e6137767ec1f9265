"""Settings: options, then the environment, then kcdwatch.toml, then the defaults."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Self

import platformdirs
from pydantic import AfterValidator, Field, ValidationError, ValidationInfo, model_validator

from kcdwatch import limits
from kcdwatch.errors import UsageError
from kcdwatch.io.messages import format_validation_error
from kcdwatch.io.text_file import read_text
from kcdwatch.presets import FrozenModel
from kcdwatch.types import Device

CONFIG_FILE_NAME = "kcdwatch.toml"


def _resolve_config_path(path: Path, info: ValidationInfo) -> Path:
    return (info.context or Path()) / path.expanduser()


def _resolve_model_reference(model: str, info: ValidationInfo) -> str:
    return model if model == "default" else str(_resolve_config_path(Path(model), info))


FilePath = Annotated[Path, AfterValidator(_resolve_config_path)]


class FetchSettings(FrozenModel):
    feeds: FilePath = Field(default=Path("feeds.txt"), validate_default=True)
    host_delay_seconds: float = Field(default=1, ge=0, le=3600)
    timeout_seconds: float = Field(default=30, gt=0, le=3600)
    max_minutes: float = Field(default=15, gt=0, le=1440)


class ClassifySettings(FrozenModel):
    model: Annotated[str, AfterValidator(_resolve_model_reference)] = "default"
    device: Device = "auto"
    # The user's own additions to the knowledge graph.
    knowledge: FilePath | None = None
    # Processes, each with a copy of the model. 0 selects the count automatically.
    workers: Annotated[int, Field(ge=0, le=64)] = 0


class SideSettings(FrozenModel):
    """The outlets of each side, by any name that --outlet accepts."""

    left: tuple[str, ...] = ()
    center: tuple[str, ...] = ()
    right: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_disjoint(self) -> Self:
        sides_by_key: dict[str, str] = {}
        for side, names in self:
            for name in names:
                if (other_side := sides_by_key.setdefault(name.strip().casefold(), side)) != side:
                    raise ValueError(f"'{name}' is both {other_side} and {side}")
        return self


class Settings(FrozenModel):
    database: FilePath = Field(
        default_factory=lambda: platformdirs.user_data_path("kcdwatch") / "kcdwatch.db"
    )
    fetch: FetchSettings = FetchSettings()
    classify: ClassifySettings = ClassifySettings()
    # Maps an alias that --outlet accepts to an outlet's name.
    aliases: dict[str, str] = Field(default_factory=dict)
    # Maps a name that --group accepts to its outlets.
    groups: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(default_factory=dict)
    sides: SideSettings = SideSettings()


def load_settings(config: Path | None, database: Path | None) -> Settings:
    config, database = (
        config or _get_env_path("KCDWATCH_CONFIG"),
        database or _get_env_path("KCDWATCH_DB"),
    )
    default_paths = (
        Path(CONFIG_FILE_NAME),
        platformdirs.user_config_path("kcdwatch") / CONFIG_FILE_NAME,
    )
    path = (
        config.expanduser()
        if config
        else next((path for path in default_paths if path.is_file()), None)
    )
    settings = _read_config_file(path) if path else Settings()
    return settings.model_copy(update={"database": database.expanduser()}) if database else settings


def _get_env_path(name: str) -> Path | None:
    return Path(value) if (value := os.environ.get(name)) else None


def _read_config_file(path: Path) -> Settings:
    try:
        fields: dict[str, object] = {"fetch": {}}
        fields |= tomllib.loads(read_text(path, limits.MAX_FEED_LIST_BYTES))
        return Settings.model_validate(fields, context=path.absolute().parent)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        message = format_validation_error(error, {"extra_forbidden": "no such setting"})
        raise UsageError(f"{path}: {message}") from error
