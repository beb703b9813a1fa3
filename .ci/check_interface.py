"""Fail if a program that was written against a release could break: a check by griffe."""

import re
import subprocess
import sys
from collections.abc import Iterator

import griffe

RELEASES = ["0f78e00"]
CORRECTIONS = ["(method): Parameter default was changed: 'percentile' -> 'auto'"]
"""Changes that correct a wrong result, and so are no break."""


def breaks_since(release: str) -> list[str]:
    old = griffe.load_git("grayzone", ref=release, search_paths=["python"], resolve_aliases=True)
    new = griffe.load("grayzone", search_paths=["python"], resolve_aliases=True)
    found = griffe.find_breaking_changes(old, new)
    public = set(_exported(old))
    texts = (each.explain() for each in found if not _keeps_public_ancestors(each, old, public))
    return [text for text in texts if not any(map(_plain(text).endswith, CORRECTIONS))]


def _keeps_public_ancestors(change: griffe.Breakage, old: griffe.Module, public: set[str]) -> bool:
    """Programs cannot name a private base. What it hands down is compared member by member."""
    if change.kind is not griffe.BreakageKind.CLASS_REMOVED_BASE:
        return False
    lost = _ancestors(old.modules_collection[change.obj.path]) - _ancestors(change.obj)
    return all(path.startswith("grayzone.") and path not in public for path in lost)


def _ancestors(of: griffe.Class) -> set[str]:
    return {base.canonical_path for each in [of, *of.mro()] for base in each.bases}


def _exported(module: griffe.Module) -> Iterator[str]:
    for member in module.members.values():
        if member.is_alias and not member.is_public:
            continue
        if member.is_module and not member.is_private:
            yield from _exported(member)
        elif member.is_public:
            yield member.canonical_path


def _plain(text: str) -> str:
    return re.sub(r"\x1b\[\d+m", "", text)  # griffe adds colours


if __name__ == "__main__":
    for release in RELEASES:
        if subprocess.run(["git", "cat-file", "-e", release], check=False).returncode:
            print(f"Not checked against {release}: this copy lacks that commit. Fetch the history.")
        elif breaks := breaks_since(release):
            sys.exit("\n".join([f"These would break programs written for {release}:", *breaks]))
        else:
            print(f"The interface of {release} is intact.")
