"""Model files from the Hugging Face hub, and the folders that are built from them."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from perpend.errors import SetupError

# A change to what any converter writes takes a new number, so that old folders are not misread.
_FORMAT = "v1"
# The files that come with weights are too small to be worth a message.
_ANNOUNCED_BYTES = 10_000_000
_HINT = "Check the name and the connection, then run the same command again."


class NotOnHub(SetupError):
    """The hub answered, and has no such file."""


def fetch(
    repo: str,
    filename: str,
    notify: Callable[[str], None] = lambda message: None,
    *,
    hint: str = _HINT,
) -> Path:
    """The file in the hub cache, downloaded first if it is not there.

    `notify` hears the size of a large download, and a terminal shows its progress. A failure is a
    `SetupError` that names the cause and ends with `hint`.
    """
    import huggingface_hub as hub

    with _downloading(f"{repo}/{filename}", hint):
        if path := find_in_cache(repo, filename):
            return path
        size = hub.get_hf_file_metadata(hub.hf_hub_url(repo, filename)).size or 0
        if size >= _ANNOUNCED_BYTES:
            notify(f"Downloading {repo}/{filename} ({_readable(size)}). This happens once.")
        return Path(hub.hf_hub_download(repo, filename))


def find_in_cache(repo: str, filename: str) -> Path | None:
    """The file, if the hub cache already holds it."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repo, filename)
    return Path(found) if isinstance(found, str) else None


def convert_once(name: str, build: Callable[[Path], None]) -> Path:
    """The folder `name` beside the hub cache. On first use, `build` fills an empty folder for it.

    The folder appears only when complete. Other processes wait for it rather than build it again.
    """
    from filelock import FileLock
    from huggingface_hub import constants

    root = Path(constants.HF_HUB_CACHE).parent / "perpend" / _FORMAT
    folder = root / re.sub(r"[^\w.-]", "--", name)
    if folder.is_dir():
        return folder
    draft = folder.with_name(f"{folder.name}.partial")
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _build_into(folder, draft, build)
    except OSError as error:
        raise SetupError(
            f"{folder} could not be written: {error.strerror or error}.",
            hint="Mend that, or point HF_HOME at another folder.",
        ) from None
    return folder


def _build_into(folder: Path, draft: Path, build: Callable[[Path], None]) -> None:
    shutil.rmtree(draft, ignore_errors=True)  # left by a process that was killed
    draft.mkdir()
    try:
        build(draft)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _downloading(name: str, hint: str) -> Iterator[None]:
    try:
        yield
    # The hub client lets through the errors of whichever HTTP and transfer libraries it uses.
    except Exception as error:
        cause = error.__cause__ if isinstance(error, FileNotFoundError) else None
        cause = cause or error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        kind = NotOnHub if status == 404 else SetupError
        raise kind(f"{name} could not be downloaded: {_why(cause, status)}.", hint) from None


def _why(error: BaseException, status: int | None) -> str:
    from huggingface_hub.errors import HFValidationError, OfflineModeIsEnabled

    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE is set"
    if isinstance(error, HFValidationError):
        return "that is not the name of a repository"
    if status == 404:
        return "the hub has no such file (404)"
    if status in {401, 403}:
        return f"the hub refused it ({status}), as it does if the name is wrong or needs HF_TOKEN"
    if status:
        return f"the hub answered {status}"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    detail = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
    return f"the connection to the hub failed ({detail})"


def _readable(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
