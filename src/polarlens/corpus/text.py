"""Normalize and clean a post's text, and split it into words."""

import unicodedata

import emoji
import regex

MENTION = "@USER"
LINK = "HTTPURL"
# An empty cell would read back as missing, and a decoder needs at least one token.
EMPTY_POST = "."

# POLAR's own stand-ins for links differ by language: @URL, ##url and [URL].
_LINK = regex.compile(r"(?i:https?://\S+|(?<!\w)www\.\S+|@url\b|##url\b|\[url\])|@URL")
# ASCII on both sides: an e-mail address is no mention, and Chinese text runs on without a space.
_MENTION = regex.compile(r"(?<![A-Za-z0-9_])(?:@[A-Za-z0-9_]+)+")
# Phones and word processors curl the quotes that a keyboard leaves straight.
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

# Far more than an encoder reads. It bounds the time that one post takes.
MAX_CHARACTERS = 10_000
_MARKDOWN_LINK = regex.compile(r"\[([^\[\]]{0,300})\]\(https?://[^\s)]*\)")
_BARE_LINK = regex.compile(
    r"(?i)(?<![\w.@/-])(?:[\w-]++\.)+(?:com|org|net|gov|edu|io|co|me|be|ly|app|social)/\S*"
)
# Handles from Bluesky, Mastodon and Reddit, and e-mail addresses.
_HANDLE = regex.compile(
    r"(?a)(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+"
    r"|(?<!\w)@(?!URL\b|url\b|USER\b)\w++(?:[.@-]\w++)*"
    r"|(?<![\w/])/?u/[\w-]{3,}"
)

STAND_INS = regex.compile(f"{LINK}|{MENTION}")

BLIND = "[BLIND]"

# Unlike `re`, `regex` keeps combining marks inside a word, as Indic scripts need. In a script
# without spaces each character counts as a word, so that bigrams find most real ones.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Khmer}\p{Lao}\p{Myanmar}\p{Thai}]"
WORD = regex.compile(rf"(?V1)[\w&&{_UNSPACED}]\p{{M}}*|[\w--{_UNSPACED}]+")


def normalize(text: str) -> str:
    """Give mentions, links and emoji one spelling each, as the Augment-Judge-Train paper does."""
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


def clean_post(text: str) -> str:
    """Truncate and normalize a post, also replacing the handles and bare links that POLAR lacks."""
    # Exports cut emoji in half, and a tokenizer refuses the half that is left.
    text = text[:MAX_CHARACTERS].encode(errors="ignore").decode()
    text = _BARE_LINK.sub(LINK, _MARKDOWN_LINK.sub(rf"\1 {LINK}", text))
    return normalize(_HANDLE.sub(MENTION, text))


def bare(post: str, lowercase: bool = False) -> str:
    """Return a normalized post as a detector reads it, without links and mentions.

    Those tell where a corpus came from, not what a post says.
    """
    post = " ".join(STAND_INS.sub(" ", post).split()) or EMPTY_POST
    return post.lower() if lowercase else post


def words(text: str) -> list[str]:
    return [word.lower() for word in WORD.findall(text)]
