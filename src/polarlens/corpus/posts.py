"""What real posts hold and POLAR's do not: handles, bare links, and notices of deletion."""

import regex

from polarlens.corpus.normalize import LINK, MENTION, normalize

# Far more than an encoder reads. It bounds the time that one post takes.
MAX_CHARACTERS = 10_000
_DELETED = regex.compile(r"(?i)\s*\[ ?(deleted|removed)( by [a-z]+)? ?\]\s*")
_MARKDOWN_LINK = regex.compile(r"\[([^\[\]]{0,300})\]\(https?://[^\s)]*\)")
_BARE_LINK = regex.compile(
    r"(?i)(?<![\w.@/-])(?:[\w-]++\.)+(?:com|org|net|gov|edu|io|co|me|be|ly|app|social)/\S*"
)
# Bluesky's and Mastodon's handles, Reddit's, and e-mail addresses.
_HANDLE = regex.compile(
    r"(?a)(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+"
    r"|(?<!\w)@(?!URL\b|url\b|USER\b)\w++(?:[.@-]\w++)*"
    r"|(?<![\w/])/?u/[\w-]{3,}"
)


def is_deleted(text: str) -> bool:
    return len(text) < 50 and bool(_DELETED.fullmatch(text))


def as_in_polar(text: str) -> str:
    """Its beginning, normalized, with every kind of link and username replaced by its stand-in."""
    # Exports cut emoji in half, and a tokenizer refuses the half that is left.
    text = text[:MAX_CHARACTERS].encode(errors="ignore").decode()
    text = _BARE_LINK.sub(LINK, _MARKDOWN_LINK.sub(rf"\1 {LINK}", text))
    return normalize(_HANDLE.sub(MENTION, text))
