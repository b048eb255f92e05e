"""Turn planned LLM requests into a table of screened synthetic posts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.text import clean_post
from polarlens.errors import PolarlensError
from polarlens.synthetic.llm.client import Llm
from polarlens.synthetic.llm.request import Writing
from polarlens.synthetic.screening import Rule, Screen


@dataclass(frozen=True)
class Draft:
    """A synthetic post that is yet to be written."""

    id: str
    origin: str
    labels: dict[str, int]
    request: Writing
    rule: Rule | None = None


def write_posts(drafts: Sequence[Draft], llm: Llm, real: pd.DataFrame) -> pd.DataFrame:
    """Have the LLM write one row per draft. `dropped` says why a reply is unfit for training."""
    if not drafts:
        raise PolarlensError("the training posts leave nothing to generate with these parameters")
    requests = [draft.request for draft in drafts]
    shown = {text for r in requests for role, text in r.messages if role == "assistant"}
    screen = Screen(originals=[*real["text"], *shown])
    rows, unanswered = [], defaultdict(list)
    for draft, reply in zip(drafts, llm.ask(requests), strict=True):
        text = clean_post(_unquoted(reply.text))
        dropped = reply.fault or screen.fault(text, draft.rule)
        unanswered[draft.origin].append(dropped if reply.fault or dropped == "refusal" else None)
        origin = f"{draft.origin} by {reply.model or llm.model}"
        rows.append(
            {"id": draft.id, "text": text, **draft.labels, "origin": origin, "dropped": dropped}
        )
    # Each generator is held to the limit alone: a model may refuse only the polarized posts.
    for generator, faults in unanswered.items():
        llm.refuse_unanswered(faults, f"{generator} requests")
    return pd.DataFrame(rows)


def imbalance(posts: pd.DataFrame) -> tuple[int, int]:
    """Return the smaller class, and how many posts it lacks to match the larger."""
    sizes = posts[POLARIZATION].value_counts()
    return int(sizes.idxmin()), int(sizes.max() - sizes.min())


def _unquoted(text: str) -> str:
    """Strip the quotes that models put around an answer, which would give synthetic posts away."""
    quotes = [at for at, character in enumerate(text) if character in '"“”']
    return text[1:-1] if quotes == [0, len(text) - 1] else text
