"""Fill a prompt for one language: the researcher's own, or else the built-in one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from polarlens.synthetic.llm.request import Message, render

ENGLISH = "English"
# Each prompt's own fields, by the name of its built-in file.
FIELDS = {
    "polarized_swap": ["post", "term"],
    "neutral_rewrite": ["post", "term"],
    "preserving_swap": ["post", "term"],
    "hard_negative": ["topic", "form"],
    "mimicry": ["examples", "target", "manner"],
    "oversample": ["examples", "required", "forbidden"],
    "yes_no": ["post"],
    "rubric": ["post", "label"],
}


@dataclass(frozen=True)
class Prompts:
    language: str = ENGLISH  # its name
    own: Mapping[str, str | None] = field(default_factory=dict)

    def render(self, prompt: Path | str, /, **fields: str) -> tuple[Message, ...]:
        """Fill a text, or a built-in file unless `own` has a text under its name."""
        if isinstance(prompt, Path):
            prompt = self.own.get(prompt.stem) or prompt
        # A prompt that is written in English need not ask for English.
        in_language = "" if self.language == ENGLISH else f" in {self.language}"
        return render(prompt, language=self.language, in_language=in_language, **fields)


IN_ENGLISH = Prompts()


def check_prompt(name: str, text: str) -> None:
    """Raise a ValueError unless the text can stand in for the built-in prompt of this name."""
    template, known = Template(text), [*FIELDS[name], "language", "in_language"]
    if not template.is_valid():
        raise ValueError("a $ starts no field; write $$ for the sign itself")
    if unknown := [used for used in template.get_identifiers() if used not in known]:
        raise ValueError(f"there is no field ${unknown[0]}, only ${', $'.join(known)}")
    messages = render(text, **{used: f"<{used}>" for used in known})
    if not messages or messages[-1].role != "user":
        raise ValueError("the last turn must be the user's")
    if "post" in known and "<post>" not in messages[-1].content:
        raise ValueError("the last turn must hold $post")
