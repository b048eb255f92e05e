"""One spelling for mentions, links and emoji, as in the Augment-Judge-Train paper."""

import unicodedata

import emoji
import regex

MENTION = "@USER"
LINK = "HTTPURL"

# POLAR's own stand-ins for links differ by language: @URL, ##url and [URL].
_LINK = regex.compile(r"(?i:https?://\S+|(?<!\w)www\.\S+|@url\b|##url\b|\[url\])|@URL")
# ASCII on both sides: an e-mail address is no mention, and Chinese text runs on without a space.
_MENTION = regex.compile(r"(?<![A-Za-z0-9_])(?:@[A-Za-z0-9_]+)+")
# Phones and word processors curl the quotes that a keyboard leaves straight.
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def normalize(text: str) -> str:
    if not text.isascii():  # the search for emoji is slow
        # An accent may be saved with its letter or after it.
        text = emoji.replace_emoji(unicodedata.normalize("NFC", text), _as_words)
        text = text.translate(_STRAIGHT)
    # Links first, or @URL would pass for a mention.
    text = _LINK.sub(f" {LINK} ", text)
    text = _MENTION.sub(MENTION, text)
    return " ".join(text.split())


def _as_words(_symbol: str, description: dict[str, str]) -> str:
    return f" {description.get('en', '').strip(':').replace('_', ' ')} "
