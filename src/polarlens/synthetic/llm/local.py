"""Run an instruction-tuned LLM in this process."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from polarlens.errors import PolarlensError
from polarlens.synthetic.llm.packed_linear import pack_linear_layers
from polarlens.synthetic.llm.request import Message, Question, Reply, Request, Sampling, Writing
from polarlens.synthetic.llm.token_pool import Strand, TokenPool
from polarlens.transformer.loading import (
    best_device,
    compute_dtype,
    keep_freed_memory,
    load_pretrained,
)

# Every token attends over the whole pool, so larger batches cost more than they save.
BATCH_SIZE = 40
JOINING_PER_STEP = 8


@dataclass(eq=False)
class _Job:
    request: Request
    strand: Strand
    prompt_length: int
    generator: torch.Generator


class LocalModel:
    def __init__(self, name: str) -> None:
        device = best_device()
        # cuDNN's attention makes a plan for each new shape, and nearly every step has one.
        torch.backends.cuda.enable_cudnn_sdp(False)
        self.tokenizer = load_pretrained(AutoTokenizer, name)
        if not self.tokenizer.chat_template:
            raise PolarlensError(f"{name} has no chat template; name an instruction-tuned model")
        self.model = load_pretrained(
            AutoModelForCausalLM, name, dtype=compute_dtype(device), device_map=device
        )
        ends = self.model.generation_config.eos_token_id
        self._ends = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self._yes, self._no = (
            self.tokenizer.encode(word, add_special_tokens=False)[0] for word in ("Yes", "No")
        )

    def answer(self, requests: Sequence[Request], keep: Callable[[Request, Reply], None]) -> None:
        """Answer the requests, and pass each reply to `keep` as soon as it is complete."""
        # Only writing uses 8 bits: sampling is noisier anyway, but a judge would lose 0.015 of AUC.
        pack_linear_layers(self.model, all(type(request) is Writing for request in requests))
        keep_freed_memory()
        # In sorted order, prompts that begin alike run together and share their prefix.
        waiting = deque(sorted(requests, key=lambda request: request.messages))
        pool = TokenPool(self.model)
        running: list[_Job] = []
        while waiting or running:
            joining = min(len(waiting), BATCH_SIZE - len(running), JOINING_PER_STEP)
            jobs = running + [self._start(waiting.popleft()) for _ in range(joining)]
            running = []
            for job, logits in zip(jobs, pool.next_logits([j.strand for j in jobs]), strict=True):
                if (reply := self._advance(job, logits)) is None:
                    running.append(job)
                else:
                    keep(job.request, reply)

    def encode(self, messages: Sequence[Message]) -> list[int]:
        chat = [{"role": role, "content": self._as_text(content)} for role, content in messages]
        # Llama's template would otherwise put today's date into the prompt.
        prompt = self.tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, tokenize=False, date_string="26 Jul 2024"
        )
        return list(self.tokenizer.encode(prompt, add_special_tokens=False))

    def _as_text(self, content: str) -> str:
        """Break up control tokens, so that a post cannot end its turn and start another."""
        for token in self.tokenizer.added_tokens_decoder.values():
            if token.special:
                content = content.replace(token.content, " ".join(token.content))
        return content

    def _start(self, request: Request) -> _Job:
        tokens = self.encode(request.messages)
        seed = 0 if isinstance(request, Question) else request.seed
        return _Job(request, Strand(tokens), len(tokens), torch.Generator().manual_seed(seed))

    def _advance(self, job: _Job, logits: torch.Tensor) -> Reply | None:
        if isinstance(job.request, Question):
            return Reply(log_odds=float(logits[self._yes] - logits[self._no]))
        token = _sample(logits, job.request.sampling, job.generator)
        job.strand.tokens.append(token)
        written = job.strand.tokens[job.prompt_length :]
        text = self.tokenizer.decode(written, skip_special_tokens=True)
        line, line_break, _ = text.lstrip().partition("\n")
        complete = token in self._ends or bool(line_break)
        if complete or len(written) == job.request.sampling.max_new_tokens:
            return Reply(text=line.strip(), cut_off=not complete)
        return None


def _sample(logits: torch.Tensor, sampling: Sampling, generator: torch.Generator) -> int:
    if sampling.temperature == 0:
        return int(logits.argmax())
    tokens, probabilities = nucleus((logits / sampling.temperature).softmax(-1), sampling.top_p)
    return int(tokens[torch.multinomial(probabilities, 1, generator=generator)])


def nucleus(probabilities: torch.Tensor, top_p: float) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the fewest tokens whose probabilities reach `top_p`, and those probabilities."""
    # Rarer tokens together hold less than 1 - top_p, and sorting them would take a third of a step.
    (tokens,) = torch.where(probabilities >= (1 - top_p) / len(probabilities))
    descending, order = probabilities[tokens].sort(descending=True)
    inside = descending.cumsum(0) - descending < top_p
    return tokens[order[inside]], descending[inside]
