"""Print requirements from pyproject.toml, one a line: an extra's, or with --oldest a pin for each floor."""

import sys
import tomllib
from itertools import chain
from pathlib import Path

settings = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
extras = settings["project"]["optional-dependencies"]
if sys.argv[1] == "--oldest":
    for requirement in chain(
        settings["build-system"]["requires"], settings["project"]["dependencies"], *extras.values()
    ):
        name, _, floor = requirement.partition(">=")
        if floor:  # A constraint cannot name extras.
            print(f"{name.partition('[')[0]}=={floor}.*")
else:
    print(*extras[sys.argv[1]], sep="\n")
