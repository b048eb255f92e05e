"""Short ways to ask an LLM."""

from pathlib import Path

from polarlens.synthetic.llm.client import open_llm
from polarlens.synthetic.llm.request import Message, Sampling, Writing
from polarlens.synthetic.llm.settings import LlmSettings, Role

SAMPLING = Sampling(temperature=0.8, top_p=0.9, max_new_tokens=6)
TRANSCRIPT = Path("replies.json")


def writing(text="hello", seed=0, sampling=SAMPLING):
    return Writing((Message("user", text),), sampling, seed)


def llm_of(model, max_unanswered=0.5, **server):
    settings = LlmSettings(
        max_unanswered=max_unanswered, servers={"mine": server} if server else {}
    )
    return open_llm(Role(model=model, server="mine" if server else None), settings, TRANSCRIPT)


def ask(model, requests, **server):
    with llm_of(model, **server) as llm:
        return llm.ask(requests)
