"""Validate all of params.yaml before any work starts."""

from polarlens import params
from polarlens.configuration.needs import needs_of
from polarlens.configuration.profiles import profile_faults
from polarlens.configuration.schema import Parameters
from polarlens.configuration.unused import unused_parameters
from polarlens.files import write_json, write_text


def main() -> None:
    written = params.as_written()
    parameters = params.validate(params.resolved(), Parameters)
    if faults := list(profile_faults(written, parameters.recipes)):
        raise params.invalid(faults)
    for unused in unused_parameters(parameters, written):
        print(f"No effect with these settings: {unused}")
    write_json([need.model_dump() for need in needs_of(parameters)], "data/needs.json")
    # Every stage follows this file. It never changes, so a new value reruns only its readers.
    write_text("params.yaml is valid\n", "data/params.checked")
