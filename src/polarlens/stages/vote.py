"""Combine one language's members by weighted soft voting."""

import pandas as pd

from polarlens import params
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.parts import HELD_OUT, read_parts
from polarlens.ensemble.settings import Ensemble, Member
from polarlens.ensemble.voting import soft_vote, validation_weights
from polarlens.errors import PolarlensError
from polarlens.files import read_table, write_json, write_table


def main(language: str) -> None:
    declared = params.read("members", dict[str, Member])
    names = [name for name, member in declared.items() if member.language == language]
    try:
        members = {n: _column(f"data/predictions/{language}/members/{n}.csv") for n in names}
    except FileNotFoundError as error:
        raise PolarlensError(f"a member has no probabilities: {error.filename}") from None

    weights = params.read(f"ensemble.{language}", Ensemble).weights
    if weights == "validation":
        held_out = read_parts(language, *HELD_OUT).set_index("id")
        weights = validation_weights(members, held_out[POLARIZATION])
    votes = soft_vote(members, weights).round(6)
    write_table(votes.reset_index(), f"data/predictions/{language}/ajt.csv")
    shares = {name: round(weight / sum(weights.values()), 4) for name, weight in weights.items()}
    write_json(shares, f"metrics/weights/{language}.json")


def _column(path: str) -> pd.Series:
    return read_table(path).set_index("id")[POLARIZATION]
