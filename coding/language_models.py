"""Choosing, downloading and loading a sentence-embedding model."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from coding.words import base_languages

_DESCRIPTION = ("config.json", "tokenizer.json", "1_Pooling/config.json")
_WEIGHTS = "model.safetensors"


class Model(NamedTuple):
    name: str
    languages: str
    download_megabytes: int


ENGLISH = Model("sentence-transformers/all-MiniLM-L6-v2", "for English", 90)
MULTILINGUAL = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "for 50 languages", 480
)


def model_for(languages: Sequence[str]) -> Model:
    """The small English model for a study in English alone, and otherwise one for 50 languages."""
    return ENGLISH if base_languages(languages) == ("en",) else MULTILINGUAL


def model_folder(model: str, progress: Callable[[float], None]) -> Path:
    """The folder that `model` names, or else the model of that name, downloaded the first time."""
    if Path(model).is_dir():
        return Path(model)
    from filelock import FileLock
    from huggingface_hub import cached_assets_path

    name = model if "/" in model else f"sentence-transformers/{model}"
    home = cached_assets_path("satura", "models", name)
    with FileLock(home / "lock"):
        if not (home / "model").exists():
            with tempfile.TemporaryDirectory(dir=home) as scratch:
                _download(name, Path(scratch, "model"), progress)
                Path(scratch, "model").rename(home / "model")
    return home / "model"


def _download(name: str, folder: Path, progress: Callable[[float], None]) -> None:
    """The weights are kept at half precision, which halves their room on disk."""
    from huggingface_hub import hf_hub_download, snapshot_download
    from safetensors.numpy import load_file, save_file
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, total: int | None = None, **_: object) -> None:
            super().__init__(total=total, disable=True)

        def update(self, n: float = 1) -> None:
            self.n += n
            progress(min(self.n / self.total, 1) if self.total else 0)

    class Silent(tqdm):
        def __init__(self, *arguments: object, **_: object) -> None:
            super().__init__(*arguments, disable=True)

    snapshot_download(name, allow_patterns=[*_DESCRIPTION], local_dir=folder, tqdm_class=Silent)
    path = hf_hub_download(name, _WEIGHTS, local_dir=folder, tqdm_class=Reporter)
    save_file({key: values.astype("float16") for key, values in load_file(path).items()}, path)
