"""The stages that run before any long work."""

from pathlib import Path

from polarlens import params, paths
from polarlens.errors import PolarlensError
from polarlens.files import read_json, write_json, write_text
from polarlens.pipeline.fingerprints import Source
from polarlens.pipeline.needs import Need, needs_of
from polarlens.pipeline.schema import Parameters, profile_faults
from polarlens.pipeline.unused import unused_changes
from polarlens.synthetic.llm.cache import adopt_transcripts


def check() -> None:
    """Validate and resolve params.yaml, fingerprint the stages, and keep pulled LLM replies."""
    written, resolved = params.as_written(), params.resolved()
    parameters = params.validate(resolved, Parameters)
    if faults := list(profile_faults(written)):
        raise params.invalid(faults)
    for note in unused_changes(parameters, written):
        print(f"No effect with these settings: {note}")
    write_json(resolved, paths.RESOLVED_PARAMS)
    write_json([need.model_dump() for need in needs_of(parameters)], paths.NEEDS)

    source = Source(Path(__file__).parents[3])
    fingerprints = {s: source.fingerprint(s) for s in source.stages() if s != "setup.check"}
    for path in paths.FINGERPRINTS.glob("*"):
        path.unlink()
    for stage, fingerprint in fingerprints.items():
        write_text(f"{fingerprint}\n", paths.FINGERPRINTS / stage)
    # DVC deletes a stage's transcript before it reruns that stage.
    adopt_transcripts(Path().glob(str(paths.transcript("*", "*"))))


def preflight() -> None:
    """Say which models, keys, memory and servers are missing."""
    from polarlens.pipeline.preflight import missing  # it imports torch, which takes seconds

    if faults := missing(map(Need.model_validate, read_json(paths.NEEDS))):
        items = [fault.rstrip().replace("\n", "\n    ") for fault in faults]
        raise PolarlensError("\n  - ".join(["this run lacks what it needs:", *items]))
    write_text("nothing is missing\n", paths.NEEDS_CHECKED)
