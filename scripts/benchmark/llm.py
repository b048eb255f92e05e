"""Generating and judging in process, against one transformers call for each prompt."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers as hf
from sklearn.metrics import roc_auc_score

from benchmark.measure import Figures, apart, compared, now
from polarlens import params
from polarlens.corpus.labels import POLARIZATION
from polarlens.corpus.split import read_parts
from polarlens.synthetic.judges import audit_posts, questions
from polarlens.synthetic.llm.local import LocalModel
from polarlens.synthetic.llm.request import Question, Reply, Request
from polarlens.synthetic.settings import Audit, Synthesis
from polarlens.synthetic.synthesis import Synthesizer
from polarlens.transformer.loading import best_device, compute_dtype

PEER = "one transformers call for each prompt"
PEERS_WRITINGS = 20


def speed(model: str, synthesis: Synthesis, audit: Audit) -> list[Figures]:
    train = read_parts("eng", "train")
    seed = params.read("generator.seed", params.Seed)
    writings = [draft.request for draft in Synthesizer(train, "eng", synthesis, seed).plan()]
    few = writings[:: max(1, len(writings) // PEERS_WRITINGS)]
    examples, sample = audit_posts(train, audit)
    asked = questions(sample["text"], examples)
    writers = apart(polarlens, model, writings), apart(one_by_one, model, few)
    judges = apart(polarlens, model, asked), apart(one_by_one, model, asked)
    for judge in judges:
        judge["quality"] = {"AUC": roc_auc_score(sample[POLARIZATION], judge["log_odds"])}
    for figures in (*writers, *judges):
        del figures["log_odds"]
    return [
        compared(f"Generate with {model}", PEER, 5, *writers),
        compared(f"Judge with {model}", PEER, 5, *judges),
    ]


def polarlens(name: str, requests: Sequence[Request]) -> Figures:
    model, replies = LocalModel(name), dict[Request, Reply]()
    start = now()
    model.answer(requests, replies.__setitem__)
    rate = len(requests) / (now() - start)
    return {"rate": rate, "log_odds": [replies[request].log_odds for request in requests]}


@torch.inference_mode()
def one_by_one(name: str, requests: Sequence[Request]) -> Figures:
    """Time the peer, which has the same 16-bit precision and also stops at a line's end."""
    device, tokenizer = best_device(), hf.AutoTokenizer.from_pretrained(name)
    model = hf.AutoModelForCausalLM.from_pretrained(name, dtype=compute_dtype(device)).to(device)
    yes, no = (tokenizer.encode(word, add_special_tokens=False)[0] for word in ("Yes", "No"))
    texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    ends = [tokenizer.eos_token_id, *(token for token, text in enumerate(texts) if "\n" in text)]

    def answer(request: Request) -> float | None:
        chat = [message._asdict() for message in request.messages]
        prompt: Any = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        ).to(device)
        if isinstance(request, Question):
            logits = model(**prompt, logits_to_keep=1).logits[0, -1].float()
            return float(logits[yes] - logits[no])
        hf.set_seed(request.seed)
        model.generate(**prompt, **request.sampling.model_dump(), do_sample=True, eos_token_id=ends)
        return None

    answer(requests[0])
    start = now()
    log_odds = [answer(request) for request in requests]
    return {"rate": len(requests) / (now() - start), "log_odds": log_odds}
