"""A label as people type it."""

from polarlens.exports.export import Post
from polarlens.exports.records import Damage

ANSWERS = {
    **dict.fromkeys(["0", "0.0", "0,0", "no", "n", "false"], 0),
    **dict.fromkeys(["1", "1.0", "1,0", "yes", "y", "true"], 1),
}


def answer(post: Post, column: str) -> int | None:
    """None for a blank, which is unknown."""
    typed = post.cells.get(column, "").strip()
    if typed and typed.lower() not in ANSWERS:
        raise Damage(f"{post.place}: {column} is {typed[:40]!r}, not 0/1, yes/no or TRUE/FALSE")
    return ANSWERS.get(typed.lower())
