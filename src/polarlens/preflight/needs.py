"""What a run needs of the machine. Apart from the checks, so that only a new need repeats them."""

from typing import Literal

from polarlens.llm.settings import Server
from polarlens.params import Settings

Work = Literal["fine-tuning", "QLoRA", "writing", "log-odds"]


class Need(Settings):
    model: str
    work: Work
    server: Server | None = None
    processes: int = 1
