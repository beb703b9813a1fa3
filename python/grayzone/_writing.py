"""Writing files whole or not at all."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path


def require_writable(path: Path) -> Path:
    """Return the file that `path` leads to."""
    target = path.resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}; create its folder first")
    if target.exists() and not target.is_file():  # a rename would replace the device
        raise OSError(f"{path} is not a regular file; give the name of one")
    return target


def write_whole(contents: Mapping[Path, str | bytes]) -> None:
    """Write all the contents beside their files, and only then move them all into place."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = require_writable(path)
            draft = drafts[target] = target.with_name(f".grayzone-{os.urandom(8).hex()}.tmp")
            if isinstance(content, bytes):
                draft.write_bytes(content)
            else:
                draft.write_text(content, encoding="utf-8", errors="backslashreplace")
            if target.exists():
                shutil.copymode(target, draft)
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
