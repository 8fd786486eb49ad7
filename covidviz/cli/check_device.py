"""`covidviz check-device`."""

import argparse
import json
from dataclasses import asdict
from typing import Any

from covidviz.cli.terminal import remark, say
from covidviz.errors import CovidvizError


def add_to(commands: Any) -> None:
    """Add the command and its options."""
    parser = commands.add_parser(
        "check-device",
        help="try training on this computer's GPU and CPU",
        description="Train each family for a few steps on each device, compare its loss and "
        "gradients with the CPU's, and time it. The exit status is 1 if a device fails.",
    )
    parser.add_argument("--model", action="append", help="a family (default: all)")
    parser.add_argument("--json", action="store_true", help="a line for each family and device")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    """Print each check. The status is 1 if a device fails."""
    import pandas as pd

    from covidviz.training.device_check import SETTING, TRAINED_BY_STEPS, check_devices
    from covidviz.training.devices import device_faults, usable_devices

    models = options.model or TRAINED_BY_STEPS
    if unknown := [model for model in models if model not in TRAINED_BY_STEPS]:
        raise CovidvizError(
            f"There is no model '{unknown[0]}' to try. Choose from {', '.join(TRAINED_BY_STEPS)}."
        )
    faults = device_faults()
    for fault in faults or (["No GPU was found."] if usable_devices() == ["cpu"] else []):
        remark(fault)
    checks = list(check_devices(models))
    if options.json:
        say("\n".join(json.dumps(asdict(check)) for check in checks))
    else:
        say(pd.DataFrame([check.row() for check in checks]).to_string(index=False))
        remark(SETTING)
    return int(bool(faults) or any(check.fault for check in checks))
