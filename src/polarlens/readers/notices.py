"""Recognize the notices that platforms put in the place of a post that is gone."""

import re

_POST = r"(?:tweet|post|message|comment|reply|content|status|video|media)"
_GONE = r"(?:deleted|removed|unsent|hidden|withheld)"
_BY = (
    r"(?: by (?:an? |the |its )?(?:(?:post|tweet|group) )?"
    r"(?:author|user|sender|admin|administrator|moderators?|mods?|reddit))?"
)
_SITE = r"(?:twitter|x)"
# A country's name, or several. Nothing else may follow, or a post about a notice would pass.
_PLACES = r"(?-i:(?:the )?[A-Z][\w-]*(?:(?:,| and|, and| of)? (?:the )?[A-Z][\w-]*){0,12})"
_GROUNDS = (
    r"(?: (?:based on local law(?:s|\(s\))?|in response to "
    r"(?:a legal demand|a report from the copyright holder)))?"
)
_NOTICES = [
    # Reddit, and forums
    r"\[ ?(?:deleted|removed)(?: by [a-z]+)? ?\]",
    rf"\[ ?(?:{_POST} )?(?:{_GONE}|unavailable){_BY} ?\]",
    r"\[ ?removed by reddit (?:in response to|on account of|for|due to) [^\[\]]{1,100}"
    r"(?:\[[^\[\]]{1,40}\]\(\S{1,80}\)[. ]*)?\]",
    r"sorry, this post (?:was|has been) (?:deleted by the person who originally posted it|removed"
    r" by (?:the moderators of r/\w+|reddit's (?:spam )?filters))",
    r"this (?:post|comment) was mass deleted and anonymized with \[?redact(?:\]\(\S+\))?",
    rf"\({_POST} {_GONE} by author\)",
    # X
    rf"(?:this {_POST}(?: from @\w+)?|@\w+'s account|this account) has been withheld"
    rf"(?: in:? {_PLACES})?{_GROUNDS}",
    rf"@?\w*'s account is temporarily unavailable because it violates the {_SITE} media policy",
    rf"this {_POST} (?:is (?:unavailable|not available|no longer available)|isn't available)"
    r"(?: right now| in your country)?",
    rf"this {_POST} is from (?:a suspended account|an account that no longer exists)",
    rf"this {_POST} (?:is no longer available because it )?violated the {_SITE} rules",
    rf"you're unable to view this {_POST} because this account owner limits who can view their"
    rf" {_POST}s",
    # Messengers, and most others
    rf"this {_POST} (?:was|has been) {_GONE}{_BY}",
    rf"(?:you deleted this|you unsent a) message|{_POST} {_GONE} by (?:user|moderator|author)",
    r"this (?:message|channel) (?:couldn't|can't) be displayed (?:on your device )?(?:due to"
    r" copyright infringement|because it violated (?:local laws|telegram's terms of service))",
]
_NOTICE = re.compile(
    rf"(?i)(?:[*_]|\U0001f6ab ?)?(?:{'|'.join(_NOTICES)})\.?(?: learn more\.?)?[*_]?"
)
_UNSEEN = str.maketrans({"\u200e": "", "\u200f": "", "\u2019": "'", "\\": ""})
_LONGEST = 300


def is_deleted(text: str) -> bool:
    """Return whether the whole text is a platform's notice that the post is gone."""
    if len(text) > _LONGEST:
        return False
    return bool(_NOTICE.fullmatch(" ".join(text.translate(_UNSEEN).split())))
