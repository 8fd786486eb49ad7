"""Each command from a cold start. Needs COVIDVIZ_DATA."""

import tempfile
from pathlib import Path

from benchmarks.timing import run_command
from covidviz import settings
from covidviz.models.families import CLASSIFIERS


def run() -> None:
    film = settings.find_dataset("examples") / "xray-normal-adult.png"
    dataset = settings.find_dataset("cmsc678")
    commands: dict[str, list[object]] = {
        "`--help`": ["--help"],
        "`graph`, a 1,024 px film": ["graph", film, "--native"],
        "`predict`, the same film": ["predict", film],
        "`predict`, 305 films": ["predict", dataset],
        "`evaluate`, five models on 305 films": ["evaluate", dataset, "--split", "all"],
    }
    for model in CLASSIFIERS:
        options = ["--leave-out", "pneumonia_vir", "--model", model]
        commands[f"`train`, Quick, {model}"] = ["train", dataset, *options]
    for title, arguments in commands.items():
        with tempfile.TemporaryDirectory() as home:  # so that nothing is cached
            said = run_command(title, Path(home), *arguments)
        if arguments[0] == "train":
            print(said.splitlines()[-1])
