"""Before any long work, say which models, keys, memory and servers are missing."""

from polarlens.errors import PolarlensError
from polarlens.files import read_json, write_text
from polarlens.preflight.checks import missing
from polarlens.preflight.needs import Need


def main() -> None:
    if faults := missing(map(Need.model_validate, read_json("data/needs.json"))):
        raise PolarlensError("\n  - ".join(["this run lacks what it needs:", *faults]))
    write_text("nothing is missing\n", "data/needs.checked")
