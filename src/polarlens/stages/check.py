"""Validate all of params.yaml before any work starts."""

from pathlib import Path

from polarlens import params
from polarlens.configuration.profiles import profile_faults
from polarlens.configuration.schema import Parameters
from polarlens.configuration.unused import unused_parameters


def main() -> None:
    written = params.as_written()
    parameters = params.validate(params.resolved(), Parameters)
    if faults := list(profile_faults(written, parameters.recipes)):
        raise params.invalid(faults)
    for unused in unused_parameters(parameters, written):
        print(f"No effect with these settings: {unused}")
    # Every stage follows this file. It never changes, so a new value reruns only its readers.
    Path("data").mkdir(exist_ok=True)
    Path("data/params.checked").write_bytes(b"params.yaml is valid\n")
