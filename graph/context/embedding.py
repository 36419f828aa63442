"""Finds and loads the embedding model. Its libraries are an extra, and load only when it does."""

import os
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from claimgraph.graph.errors import Unavailable

if TYPE_CHECKING:
    from claimgraph.graph.context.vectors import Model

_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_TOKENIZER, _WEIGHTS = "tokenizer.json", "onnx/model.onnx"


@cache
def load_model(name: str) -> "Model":
    """`name` is a folder, or a model on Hugging Face, which is downloaded once."""
    if not all(map(find_spec, _LIBRARIES)):
        raise Unavailable("Embeddings are turned on, and need an extra: pip install 'claimgraph[embeddings]'")
    # Both libraries report their use unless these are set before they load.
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from claimgraph.graph.context.vectors import Model

    folder = Path(name).expanduser()
    try:
        if folder.is_dir():
            return Model(_held(folder, _TOKENIZER), _held(folder, _WEIGHTS))
        if folder.is_absolute() or name.startswith("."):
            raise FileNotFoundError("there is no such folder")
        return Model(_downloaded(name, _TOKENIZER), _downloaded(name, _WEIGHTS))
    except Exception as error:  # onnxruntime's errors have no common base.
        raise Unavailable(
            f'Cannot load the embedding model "{name}": {str(error).rstrip(".")}. '
            f"It must be a folder, or a model on Hugging Face, that has {_TOKENIZER} and {_WEIGHTS}."
        ) from error


def _held(folder: Path, file: str) -> Path:
    for path in (folder / file, folder / Path(file).name):
        if path.is_file():
            return path
    raise FileNotFoundError(f"it has no {file}")


def _downloaded(name: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
