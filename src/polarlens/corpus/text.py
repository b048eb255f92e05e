"""Clean a post's text, in one way for training and scoring, and split it into words."""

import unicodedata
from functools import cache

import emoji
import regex

from polarlens.corpus.markup import LINK, MENTION, own_words, without_emphasis

# An empty cell would read back as missing, and a decoder needs at least one token.
EMPTY_POST = "."
BLIND = "[BLIND]"
STAND_INS = regex.compile(f"{LINK}|{MENTION}")

# Unlike `re`, `regex` keeps combining marks inside a word, as Indic scripts need. In a script
# without spaces each character counts as a word, so that bigrams find most real ones.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Khmer}\p{Lao}\p{Myanmar}\p{Thai}]"
_SPACED = rf"[\w--{_UNSPACED}]"
WORD = regex.compile(rf"(?V1)[\w&&{_UNSPACED}]\p{{M}}*|{_SPACED}+")

# POLAR's own stand-ins for links differ by language: @URL, ##url and [URL].
_LINK = regex.compile(r"(?i:https?://\S+|(?<!\w)www\.\S+|@url\b|##url\b|\[url\])|@URL")
_BARE_LINK = regex.compile(
    r"(?i)(?<![\w.@/-])(?:[\w-]++\.){1,6}(?:com|org|net|gov|edu|io|co|me|be|ly|app|social)/\S*"
)
_REDDITOR = regex.compile(r"(?a)(?<![\w/])(?:/?u|/user)/[\w-]{3,}")
_ADDRESS = regex.compile(r"(?a)(?<![\w.+@-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+")
# Chinese runs on without a space, before a handle and after one in Latin letters.
_HANDLE = regex.compile(
    rf"(?V1)(?<![A-Za-z0-9_])(?:RT )?@(?!USER\b(?!:))(?:{_SPACED}++(?:[.@-]{_SPACED}++)*+"
    r"|[\w-]{1,20}+(?=[\s:\uff1a]|$)):?"
)
_HASHTAGS = regex.compile(r"(?<![\w&#])(?:#\w*?\p{L}\w*+)++")
_WORD_STARTS = regex.compile(r"[#_]|(?<=\p{Ll})(?=\p{Lu})|(?<=[\p{Lu}\d])(?=\p{Lu}\p{Ll}\p{L})")
# The Unicode blocks that hold small capitals, and bold, script, circled and wide letters.
_STYLED = [(0x250, 0x2FF), (0x1D00, 0x1DBF), (0x2100, 0x214F), (0x24B6, 0x24E9), (0xA730, 0xA7AF)]
_STYLED += [(0xFF10, 0xFF5A), (0x1D400, 0x1D7FF), (0x1F130, 0x1F189)]


def clean_post(text: str) -> str:
    """Return the author's own words in plain letters, with one spelling for links and mentions.

    Emoji become their English names, as in the Augment-Judge-Train paper.
    """
    text = own_words(text)
    if not text.isascii():
        # Exports cut emoji in half, and a tokenizer refuses the half that is left.
        text = text.encode(errors="ignore").decode().translate(_plain_characters())
        # An accent may be saved with its letter or after it.
        text = unicodedata.normalize("NFC", text)
    # Links first, or @URL would pass for a mention.
    text = _LINK.sub(f" {LINK} ", text)
    if "/" in text:
        text = _REDDITOR.sub(MENTION, _BARE_LINK.sub(LINK, text))
    if "@" in text:
        text = _HANDLE.sub(MENTION, _ADDRESS.sub(MENTION, text))
    if not text.isascii():  # the search for emoji is slow
        text = emoji.replace_emoji(text, _as_words)
    text = _HASHTAGS.sub(lambda tags: _WORD_STARTS.sub(" ", tags[0]), without_emphasis(text))
    return " ".join(text.split())


def _as_words(_symbol: str, description: dict[str, str]) -> str:
    return f" {description.get('en', '').strip(':').replace('_', ' ')} "


@cache
def _plain_characters() -> dict[int, str]:
    """Map styled letters to plain ones, curly quotes to straight, and invisible marks to none."""
    plain = dict(zip(map(ord, "\u2018\u2019\u201c\u201d"), "''\"\"", strict=True))
    plain |= dict.fromkeys([0xAD, 0x332, 0x336, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF], "")
    plain |= {0xFF03: "#", 0xFF20: "@"}
    named = regex.compile(r"(?:SMALL CAPITAL|NEGATIVE \w+ LATIN CAPITAL LETTER) ([A-Z])$")
    for first, last in _STYLED:
        for character in map(chr, range(first, last + 1)):
            usual = unicodedata.normalize("NFKC", character)
            if found := named.search(unicodedata.name(character, "")):
                plain[ord(character)] = found[1].lower()
            elif usual.isascii() and usual.isalnum() and len(usual) == 1:
                plain[ord(character)] = usual
    return plain


def bare(post: str, lowercase: bool = False) -> str:
    """Return a cleaned post as a detector reads it, without links and mentions.

    Those tell where a corpus came from, not what a post says.
    """
    # A ">" that came to stand first would pass for a quotation if the post were cleaned again.
    post = " ".join(STAND_INS.sub(" ", post).split()).lstrip("> ") or EMPTY_POST
    return post.lower() if lowercase else post


def words(text: str) -> list[str]:
    return [word.lower() for word in WORD.findall(text)]
