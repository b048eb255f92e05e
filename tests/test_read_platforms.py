"""Every record of a platform's export becomes a post, or is counted with its reason."""

import json

import pandas as pd
import pytest

from polarlens.errors import PolarlensError
from polarlens.readers.posts import PostFile, is_deleted
from polarlens.readers.records import ReadOptions
from reading import MARCH_14, SECONDS, lines, opened, rows, texts

X_DATE = "Sat Mar 14 00:00:00 +0000 2026"


def tweet(id_, **fields):
    return {"id": int(id_), "id_str": id_, "created_at": X_DATE, **fields}


def skeet(id_, text):
    return {"uri": id_, "record": {"text": text, "createdAt": MARCH_14}}


def youtube(id_, text):
    snippet = {"textDisplay": f"<b>{text}</b>", "textOriginal": text, "publishedAt": MARCH_14}
    return {"kind": "youtube#comment", "id": id_, "snippet": snippet}


def reddit(id_, **fields):
    return {"id": id_, "created_utc": SECONDS, "subreddit": "town", **fields}


def listing(*things):
    return {"kind": "Listing", "data": {"children": [{"kind": k, "data": d} for k, d in things]}}


def toot(id_, content, reblog=None):
    return {"id": id_, "uri": "x", "created_at": MARCH_14, "content": content, "reblog": reblog}


def plain(id_, text, **fields):
    return {"id": id_, "date": MARCH_14, "text": text, **fields}


def v2(id_, text, **fields):
    return {"id": id_, "created_at": MARCH_14, "text": text, **fields}


A, B = "A & B", "Bees"
RETWEETED = [{"type": "quoted", "id": "8"}, {"type": "retweeted", "id": "9"}]
# Each holds the posts 1 and 2, and this many records that are no posts.
SHAPES = {
    "replies": (0, [plain("1", A, replies=[plain("2", B, replies=[])])]),
    "comments": (0, [plain("1", A, comments={"count": 1, "data": [plain("2", B)]})]),
    "children": (0, [plain("1", A, children=[{"id": "2", "date": MARCH_14, "body": B}])]),
    "replies by another name": (0, [plain("1", A, latestComments=[plain("2", B)])]),
    "replies by id": (2, [plain("1", A, replies=["7", "8"]), plain("2", B, replies=3)]),
    "replies to a picture": (1, [{"id": "0", "comments": [plain("1", A), plain("2", B)]}]),
    "unexpected keys": (
        0,
        [
            plain("1", A, meta={"edited": True}, data=[1], error="none", kind="more"),
            plain("2", B, content="video", messages=[], tags=[{"text": "no post"}]),
        ],
    ),
    "a thread with a text": (0, [plain("1", A, posts=[plain("2", B)])]),
    "unknown records in a post": (1, [plain("1", A, edits=[plain("1", "Old")]), plain("2", B)]),
    "unknown records in a page": (1, [{"id": "0", "entries": [plain("1", A), plain("2", B)]}]),
    "a page of ids": (2, [{"items": [7, 8]}, plain("1", A), plain("2", B)]),
    "any page": (0, [{"next": None, "found": {"entries": [plain("1", A), plain("2", B)]}}]),
    "a status message": (1, [{"message": "ok", "data": [plain("1", A), plain("2", B)]}]),
    "X v1.1": (
        1,
        [
            tweet("1", text="A…", extended_tweet={"full_text": "A &amp; B"}),
            {"delete": {"status": {"id": 5}}},
            tweet("2", full_text="RT @a: B…", retweeted_status=tweet("9", full_text=B)),
        ],
    ),
    "X v1.1 search": (
        0,
        [
            {
                "statuses": [
                    tweet("1", text="A &amp; B", quoted_status=tweet("8", text="Quoted")),
                    tweet(
                        "2",
                        text="RT @a: B…",
                        retweeted_status=tweet("9", text="B…", extended_tweet={"full_text": B}),
                    ),
                ],
                "search_metadata": {"count": 2},
            }
        ],
    ),
    "X v2": (
        1,
        [
            {
                "data": [v2("1", "A &amp; B"), v2("2", "RT @a: B…", referenced_tweets=RETWEETED)],
                "includes": {"tweets": [v2("8", "Quoted"), v2("9", "B…", note_tweet={"text": B})]},
            },
            {"meta": {"result_count": 0}},
            {"errors": [{"message": "Too many requests"}]},
        ],
    ),
    "X v2 stream": (
        0,
        [
            {"data": v2("1", "A…", note_tweet={"text": "A &amp; B"})},
            v2("2", "RT", referenced_tweets=[{"type": "retweeted", "id": "9", "text": B}]),
        ],
    ),
    "Bluesky feed": (
        0,
        [
            {
                "feed": [
                    {"post": skeet("1", A), "reply": {"parent": skeet("8", "Context")}},
                    {"post": skeet("2", B), "reason": {"by": {"handle": "a"}}},
                ],
                "cursor": "x",
            }
        ],
    ),
    "Bluesky search": (0, [{"posts": [skeet("1", A), skeet("2", B)]}]),
    "Bluesky thread": (
        2,
        [
            {
                "thread": {
                    "post": skeet("1", A),
                    "parent": {"uri": "0", "notFound": True},
                    "replies": [{"post": skeet("2", B)}, {"uri": "3", "blocked": True}],
                }
            }
        ],
    ),
    "YouTube threads": (
        0,
        [
            {
                "items": [
                    {
                        "id": "1",
                        "snippet": {"topLevelComment": youtube("1", A)},
                        "replies": {"comments": [youtube("2", B)]},
                    }
                ]
            }
        ],
    ),
    "YouTube comments": (0, [{"items": [youtube("1", A)]}, {"items": [youtube("2", B)]}]),
    "Reddit thread": (
        1,
        [
            [
                listing(("t3", reddit("1", title="A &amp; B", selftext=""))),
                listing(("t1", reddit("2", body=B, replies=listing(("more", {"count": 4}))))),
            ]
        ],
    ),
    "Arctic Shift": (
        1,
        [
            {"data": [reddit("1", title="A &amp; B"), reddit("2", body=B, parent_id="t3_1")]},
            {"data": None, "error": "Timeout"},
        ],
    ),
    "Mastodon pages": (0, [[toot("1", A)], [toot("2", "", toot("9", B))]]),
    "Mastodon context": (0, [{"ancestors": [toot("1", A)], "descendants": [toot("2", B)]}]),
    "Mastodon search": (0, [{"accounts": [], "statuses": [toot("1", A), toot("2", B)]}]),
    "Mastodon archive": (
        1,
        [
            {
                "orderedItems": [
                    {"id": "1", "actor": "a", "published": MARCH_14, "object": {"content": A}},
                    {"id": "8", "actor": "a", "type": "Announce", "object": "https://a.example"},
                    {"id": "2", "actor": "a", "published": MARCH_14, "object": {"content": B}},
                ]
            }
        ],
    ),
}
WRITERS = {
    "a.jsonl": lambda values: lines(*values),
    "list.json": lambda values: json.dumps(values, indent=1),
    "printed.json": lambda values: "\n".join(json.dumps(value, indent=2) for value in values),
    "posts": lambda values: "".join(map(json.dumps, values)),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_its_posts_and_counts_the_rest(tmp_path, shape, name):
    skipped, values = SHAPES[shape]
    file = opened(tmp_path, WRITERS[name](values), name)
    assert rows(file) == [("1", MARCH_14, A), ("2", MARCH_14, B)]
    assert (file.size, file.skipped) == (2, skipped)


@pytest.mark.parametrize("name", ["a.jsonl", "list.json"])
def test_a_long_chain_of_replies(tmp_path, name):
    thread = []
    for number in reversed(range(300)):
        thread = [{"text": str(number), "replies": thread}]
    assert texts(opened(tmp_path, WRITERS[name](thread), name)) == list(map(str, range(300)))


def test_replies_in_parquet(tmp_path):
    table = pd.DataFrame([plain("1", A, replies=[plain("2", B)])])
    assert texts(opened(tmp_path, table.to_parquet(), "a.parquet")) == [A, B]


def test_the_archive_of_x(tmp_path):
    tweets = json.dumps([{"tweet": tweet("1", full_text="A &amp; B")}], indent=2)
    file = opened(tmp_path, f"window.YTD.tweets.part0 = {tweets}", "tweets.js")
    assert rows(file) == [("1", MARCH_14, A)]


def test_jetstream_is_dated_by_the_server(tmp_path):
    def event(collection, operation="create", **record):
        commit = {"operation": operation, "collection": collection, "rkey": "k", "record": record}
        return {"did": "did:a", "time_us": SECONDS * 10**6, "kind": "commit", "commit": commit}

    post = event("app.bsky.feed.post", text=A, createdAt="1970-01-01T00:00:05Z")
    others = event("app.bsky.feed.like"), event("app.bsky.feed.post", "delete")
    file = opened(tmp_path, lines(*others, post), "a.jsonl")
    assert rows(file) == [("at://did:a/app.bsky.feed.post/k", MARCH_14, A)]
    assert file.describe() == (
        "1 posts: text from commit.record.text, id from uri, date from time_us.\n"
        "Skipped 2 that are no posts: likes and other events (1); deletions (1)."
    )


@pytest.mark.parametrize("name", ["result.json", "a.jsonl"])
def test_every_chat_of_a_telegram_account(tmp_path, name):
    def chat(id_):
        message = {"id": 1, "type": "message", "date_unixtime": str(SECONDS), "text": "Hi"}
        joined = {"id": 2, "type": "service", "action": "join_group_by_link", "text": ""}
        return {"name": f"Chat {id_}", "id": id_, "messages": [message, joined]}

    account = {
        "contacts": {"list": [{"first_name": "Ana", "date": MARCH_14}]},
        "chats": {"about": "Chats", "list": [chat(5), chat(6)]},
        "left_chats": {"list": [chat(7)]},
    }
    file = opened(tmp_path, json.dumps(account), name)
    assert rows(file) == [(f"{id_}/1", MARCH_14, "Hi") for id_ in (5, 6, 7)]
    assert [post.cells["chat.name"] for post in file] == ["Chat 5", "Chat 6", "Chat 7"]
    assert "service messages (3)" in file.describe() and file.skipped == 3


def test_fields_that_appear_late(tmp_path):
    late = {"id": "x", "text": A, "created_at": MARCH_14, "party": "red"}
    file = opened(tmp_path, lines(*[{"id": "like"}] * 1500, late), "a.jsonl")
    assert rows(file) == [("x", MARCH_14, A)] and file.other_columns == ["party"]
    assert "records without the text field (1,500)" in file.describe()

    content = lines(*[{"body": B}] * 1500, late)
    file = opened(tmp_path, content, "a.jsonl")
    assert rows(file)[-2:] == [("", "", B), ("x", MARCH_14, A)]
    assert "text from body or text" in file.describe()
    assert "1,500 posts have no readable date" in file.describe()
    assert texts(opened(tmp_path, content, "a.jsonl", text_fields=("party",))) == ["red"]
    for option in ("id_field", "date_field"):
        with pytest.raises(PolarlensError, match="there is no field 'absent'"):
            opened(tmp_path, content, "a.jsonl", **{option: "absent"})


def test_a_field_that_the_user_names_is_read_where_it_stands(tmp_path):
    content = lines({"post": skeet("1", A)})
    assert texts(opened(tmp_path, content, "a.jsonl", text_fields=("post.record.text",))) == [A]
    content = lines({"id": 1, "caption": A, "replies": [{"caption": B}]})
    assert texts(opened(tmp_path, content, "a.jsonl", text_fields=("caption",))) == [A, B]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("Subreddit,Text,Title\na,,Vote\na,Today,Rain", ["Vote", "Rain\nToday"]),
        ("title,body\nVote,Now\nRain,[removed]", ["Vote\nNow", "Rain"]),
        ("title,body,subreddit,parent_id\nThread,Now,a,b", ["Now"]),
        ("title,text,videoId\nVideo,Now,a", ["Now"]),
        ("title,text\nThread,Yes\nThread,No", ["Yes", "No"]),
        ("title,selftext,body\nVote,Now,\n,,Yes", ["Vote\nNow", "Yes"]),
        ("id_str,text,retweeted_status.text\n1,RT…,Whole\n2,Own,", ["Whole", "Own"]),
        ("id,status,date,text,retweet_count,title\n1,scored,,&amp;,0,No", ["&amp;"]),
    ],
)
def test_titles_and_full_texts_in_a_table(tmp_path, table, expected):
    assert texts(opened(tmp_path, table)) == expected


@pytest.mark.parametrize(
    "notice",
    [
        "[deleted]",
        " [Removed] ",
        "[deleted by user]",
        "[ Removed by Reddit ]",
        "[ Removed by moderator ]",
        "[ Removed by reddit in response to a copyright notice. ]",
        "[ Removed by Reddit on account of violating the [content policy](/help/contentpolicy). ]",
        "This Tweet from @ana has been withheld in Germany, France based on local law(s).",
        "This Post has been withheld in response to a report from the copyright holder.",
        "@ana's account has been withheld in India in response to a legal demand. Learn more.",
        "@ana\u2019s account is temporarily unavailable because it violates the X Media Policy.",
        "This Tweet is unavailable.",
        "This Post was deleted by the Post author. Learn more",
        "This Post is from a suspended account. Learn more",
        "\u200eThis message was deleted.",
        "You deleted this message",
        "This content isn't available right now",
        "Comment removed by moderator",
    ],
)
def test_a_takedown_notice(notice):
    assert is_deleted(notice)


@pytest.mark.parametrize(
    "post",
    [
        "deleted",
        "Removed",
        "[removed] is all that you see when liberals moderate",
        "This message was deleted because the mods are fascists",
        "This post was removed by cowards",
        "[Removed by the woke mob]",
        "This Tweet has been withheld in Germany because they hate the truth",
        "Why does it say this Tweet is unavailable?",
    ],
)
def test_a_post_about_a_takedown_is_a_post(post):
    assert not is_deleted(post)


def test_the_inputs_that_users_bring(mirror):
    if not (folder := mirror.parent / "inputs").exists():
        pytest.skip("needs the sample inputs beside the mirror")
    sizes = {"nested-replies.json": 8, "meta.jsonl": 3, "unquoted.tsv": 4, "jetstream.jsonl": 3}
    for path in set(folder.iterdir()) - {folder / "README.md"}:
        if path.name in ("whatsapp.txt", "unknown-header.csv"):
            with pytest.raises(PolarlensError, match=r"WhatsApp|--text-field"):
                PostFile(path, ReadOptions())
        else:
            file = PostFile(path, ReadOptions())
            assert len(rows(file)) == file.size == sizes.get(path.name, file.size)
