"""Take the author's own words out of HTML, Markdown and BBCode."""

import html
from html.parser import HTMLParser

import regex

MENTION = "@USER"
LINK = "HTTPURL"

# Without its semicolon an entity is as likely a piece of a link, as in "?a=1&copy=2".
_ENTITY = regex.compile(r"&(?:amp;)*+([A-Za-z]\w{1,31};|#\d{1,7};|#[xX]\p{AHex}{1,6};|)")
_BREAKS = {"blockquote", "br", "div", "hr", "li", "ol", "p", "pre", "table", "td", "tr", "ul"}
_BREAKS |= {f"h{level}" for level in range(1, 7)}
_INLINE = {"a", "b", "code", "del", "em", "font", "i", "img", "s", "span", "strong", "sup", "u"}
_NOT_THE_AUTHORS = {"blockquote", "script", "style"}
_TAG = regex.compile(
    r"""(?i)</?\L<names>(?:\s++[\w:-]++=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))*+\s*+/?>""",
    names=sorted({*_BREAKS, *_INLINE, *_NOT_THE_AUTHORS, "wbr"}),
)

_BB_QUOTE = regex.compile(r"(?is)\[quote\b[^\]]{0,200}\](?:(?!\[quote\b).)*?\[/quote\]")
_BB_STYLE = regex.compile(r"(?i)\[/?[bius]\]|\[(?:color|size|url)=[^\]]{0,300}\]|\[/\w{3,5}\]")
_REFERENCE = regex.compile(r">>\d++|<@[!&]?\d++>")  # to a post on 4chan, or a user on Discord
_SPOILER = regex.compile(r">!([^\n]{1,1000}?)!<")
# A face such as ">:(" and an amount such as ">50%" are no quotations.
_QUOTED_LINE = regex.compile(r"(?m)^[ \t]*+>(?![:;=][-^]?[()\[\]DP/]|[._]?<|[$=]?\d).*")
_MARKDOWN_LINK = regex.compile(r"!?\[([^\[\]]{0,300})\]\((?:https?://|/|giphy\|)[^\s)]*+\)")
# A star inside a word hides a letter, as in "f**k", and stays.
_EMPHASIS = regex.compile(
    r"(?<![\w*])(\*{1,3}+|__?+|~~|`)(?!\s)((?:(?!\1).){1,500}+)(?<!\s)\1(?!\w)"
)
_HEADING = regex.compile(r"(?<!\S)#{1,6}(?!\S)")


def own_words(text: str) -> str:
    """Return a post without its markup and quoted lines, and with its entities spelled out."""
    if "&" in text:
        text = _ENTITY.sub(lambda found: html.unescape(f"&{found[1]}"), text)
    if "<" in text and _TAG.search(text):
        text = _Page.text_of(text)
    if "[" in text:
        removed = 1
        while removed and "[/quote]" in text.lower():  # innermost first
            text, removed = _BB_QUOTE.subn("\n", text)
        text = _MARKDOWN_LINK.sub(rf"\1 {LINK} ", _BB_STYLE.sub("", text))
    if ">" in text:
        text = _QUOTED_LINE.sub("", _SPOILER.sub(r"\1", _REFERENCE.sub(MENTION, text)))
    return _HEADING.sub("", text)


def without_emphasis(text: str) -> str:
    """Remove Markdown's marks around words. Call it once links and handles have been replaced."""
    return _EMPHASIS.sub(lambda found: without_emphasis(found[2]), text)


class _Page(HTMLParser):
    """Collects the text of a post in HTML, as Mastodon, YouTube and forums export it."""

    def __init__(self) -> None:
        super().__init__(convert_charrefs=True)
        self._pieces: list[str] = []
        self._hidden: list[str] = []  # the open tags, from the first one whose text is left out

    @classmethod
    def text_of(cls, markup: str) -> str:
        page, ends = cls(), 0
        # Any other "<" is the author's, and must not swallow the words after it.
        for tag in _TAG.finditer(markup):
            page.feed(html.escape(markup[ends : tag.start()]) + tag[0])
            ends = tag.end()
        page.feed(html.escape(markup[ends:]))
        page.close()
        return "".join(page._pieces)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes = (dict(attrs).get("class") or "").split()
        is_mention = "mention" in classes and "hashtag" not in classes
        self.handle_data(f" {MENTION} " if is_mention else "\n" if tag in _BREAKS else "")
        hides = is_mention or tag in _NOT_THE_AUTHORS or "quote-inline" in classes
        if hides or tag in self._hidden[:1]:
            self._hidden.append(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._hidden[-1:]:
            self._hidden.pop()
        self.handle_data("\n" if tag in _BREAKS else "")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(data)
