"""Print a pin of the lowest version that pyproject.toml allows, for each dependency and extra.

The output is a constraints file for pip: it installs nothing that was not asked for.
"""

import re
import sys
import tomllib
from pathlib import Path

FOR_DEVELOPERS = {"test", "bench"}

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))[
    "project"
]
extras = project["optional-dependencies"]
required = [each for name in extras if name not in FOR_DEVELOPERS for each in extras[name]]
for requirement in project["dependencies"] + required:
    if floor := re.fullmatch(r"([\w.-]+)(?:\[.*\])?>=([\d.]+)", requirement):
        print(*floor.groups(), sep="==")
    elif not requirement.startswith("grayzone["):
        sys.exit(f"Cannot tell the lowest version of {requirement!r}: write it as NAME>=VERSION.")
