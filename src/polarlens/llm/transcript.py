"""The replies that one stage used. As its output they travel with `dvc push` and `dvc pull`."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from polarlens.files import read_json, write_json
from polarlens.llm.request import Reply


def read_transcript(path: Path) -> dict[str, Reply]:
    stored = read_json(path) if path.exists() else {}
    return {key: Reply(**fields) for key, fields in stored.items()}


def write_transcript(replies: Mapping[str, Reply], path: Path) -> None:
    write_json({key: replies[key].stored() for key in sorted(replies)}, path)


def usage(replies: Collection[Reply]) -> dict[str, Any]:
    summary: dict[str, Any] = {
        "replies": len(replies),
        "unanswered": Counter(reply.fault for reply in replies if reply.fault),
    }
    if models := Counter(reply.model for reply in replies if reply.model):
        summary |= {
            "models": models,
            "prompt_tokens": sum(reply.prompt_tokens for reply in replies),
            "completion_tokens": sum(reply.completion_tokens for reply in replies),
        }
    return summary
