"""Find Chronos-2's weights in a folder or on the hub, and load them without running any code."""

import hashlib
import json
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydrocast import HydrocastError

CONFIG, WEIGHTS = "config.json", "model.safetensors"


@lru_cache
def downloaded(name: str, revision: str | None = None) -> Path:
    """The folder of a model in the hub's local cache, which is named for its revision."""
    _no_telemetry()
    from huggingface_hub import errors, hf_hub_download

    try:
        config = Path(hf_hub_download(name, CONFIG, revision=revision))
        _require_architecture(config, name)
        hf_hub_download(name, WEIGHTS, revision=revision)
    except (errors.HfHubHTTPError, errors.HFValidationError, OSError) as error:
        raise HydrocastError(
            f"Cannot get {name} from the Hugging Face hub ({type(error).__name__}). Check "
            "model.hub_name and the connection, or give a folder in model.path."
        ) from error
    return config.parent


def require_chronos(folder: Path) -> None:
    if missing := [name for name in (CONFIG, WEIGHTS) if not (folder / name).is_file()]:
        raise HydrocastError(
            f"{folder} has no {missing[0]}. Give a folder that holds a Chronos-2 model as "
            f"{CONFIG} and {WEIGHTS}; pickled weights are not loaded."
        )
    _require_architecture(folder / CONFIG, str(folder))


def _require_architecture(config: Path, source: str) -> None:
    try:
        is_chronos = json.loads(config.read_bytes())["architectures"] == ["Chronos2Model"]
    except ValueError, KeyError, TypeError:
        is_chronos = False
    if not is_chronos:
        raise HydrocastError(f"{source} is no Chronos-2 model. Use one such as amazon/chronos-2.")


def digest(folder: Path) -> str:
    """A hash of the weights, by which a saved run knows those that it was scored with."""
    require_chronos(folder)
    return _digest(folder / WEIGHTS, (folder / WEIGHTS).stat().st_mtime_ns)


@lru_cache
def _digest(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=1)
def pipeline(folder: Path, digest: str) -> Any:
    """The library's forecaster. It is kept while its weights have the same `digest`."""
    _no_telemetry()
    from chronos import Chronos2Model, Chronos2Pipeline
    from safetensors import SafetensorError
    from safetensors.torch import load_model

    # `from_pretrained` would also follow the folder's adapters, and its choice of remote kernels.
    settings = json.loads((folder / CONFIG).read_bytes())
    plain = {key: value for key, value in settings.items() if "implementation" not in key}
    network = Chronos2Model(Chronos2Model.config_class(**plain))
    try:
        load_model(network, folder / WEIGHTS)
    except (SafetensorError, RuntimeError) as error:
        raise HydrocastError(
            f"{folder / WEIGHTS} is damaged, or does not fit its {CONFIG}. Download it again."
        ) from error
    return Chronos2Pipeline(network.eval())


def _no_telemetry() -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # read when the hub's client is imported
