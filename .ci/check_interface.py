"""Fail if a program that was written against a release could break: a check by griffe."""

import re
import subprocess
import sys

import griffe

RELEASES = ["0f78e00"]
CORRECTIONS = ["(method): Parameter default was changed: 'percentile' -> 'auto'"]
"""Changes that correct a wrong result, and so are no break."""


def breaks_since(release: str) -> list[str]:
    old = griffe.load_git("grayzone", ref=release, search_paths=["python"], resolve_aliases=True)
    new = griffe.load("grayzone", search_paths=["python"], resolve_aliases=True)
    found = (each.explain() for each in griffe.find_breaking_changes(old, new))
    return [text for text in found if not any(map(_plain(text).endswith, CORRECTIONS))]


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
