"""Build the English lexicon from the training part."""

from polarlens import params
from polarlens.errors import PolarlensError
from polarlens.files import read_table, write_table
from polarlens.lexicon.pmi import build_lexicon
from polarlens.lexicon.settings import Lexicon


def main() -> None:
    lexicon = build_lexicon(read_table("data/split/eng/train.csv"), params.read("lexicon", Lexicon))
    if lexicon.empty:
        raise PolarlensError("no term qualifies; lower lexicon.threshold or lexicon.min_count")
    write_table(lexicon, "data/lexicon.csv")
