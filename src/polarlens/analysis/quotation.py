"""Quote a post without the names of accounts.

Cleaning for the model keeps whatever may be a word of the post. A page that is passed around should
lose a word rather than show a name, so this removes more.
"""

import regex

from polarlens.corpus.markup import LINK, MENTION
from polarlens.corpus.text import clean_post

# Far more than is quoted. It bounds the time that the patterns take.
MAX_CHARACTERS = 5000

_PROFILE = r"""[^\s"'<>()]{0,200}?/(?:@|(?:u|users?|profile|members?|channel|people|in)/)"""
_ACCOUNT = r"""(?:https?://(?:www\.)?(?:twitter|x|instagram|facebook)\.com|https?://t\.me)/[\w.]+"""
_TARGET = rf"""(?:{_PROFILE}|tg://user|{_ACCOUNT}/?(?=["')\]]))"""
# The words of a link to a profile are its owner's name, in Markdown, HTML or BBCode.
_PROFILE_LINK = regex.compile(
    rf"(?is)\[[^\[\]]{{0,300}}\]\({_TARGET}[^\s)]*\)"
    rf"""|<a\s[^<>]{{0,300}}?href=["']?{_TARGET}[^<>]*>.{{0,500}}?</a>"""
    rf"|\[(url={_TARGET}|user|mention)[^\]]*\].{{0,300}}?\[/(?:url|user|mention)\]"
)
# Any address with a path, and the hosts that give each account a name of its own.
_ADDRESS = regex.compile(
    r"(?i)(?<![\w.-])(?:[\w-]+\.)+"
    r"(?:[a-z]{2,}/\S+|(?:bsky\.social|(?:tumblr|substack|medium|wordpress|blogspot)\.com)\b)"
)
_EMAIL = regex.compile(r"(?<![\p{Latin}\d_.+@/-])[\p{Latin}\d_.+-]++@[\w-]++(?:\.[\w-]++)+")
_HANDLE = regex.compile(r"(?i)@\w(?:[\w.@-]*\w)?|(?<![\w/])/?u/[\w-]+|(?<![\w.])[\w.]++#\d{4}\b")


def quotation(text: str) -> str:
    """Return a post's own words, without usernames, e-mail addresses or links."""
    # Reddit's Markdown escapes the underscores in a name.
    text = _PROFILE_LINK.sub(f" {MENTION} ", text.replace("\\_", "_"))
    text = clean_post(_EMAIL.sub(MENTION, text))[:MAX_CHARACTERS]
    return _HANDLE.sub(MENTION, _ADDRESS.sub(LINK, text))
