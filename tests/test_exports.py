"""Files as analysts bring them."""

import csv
import gzip
import json
import time
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from polarlens.errors import PolarlensError
from polarlens.readers.dates import parse_date
from polarlens.readers.formats import zstd
from polarlens.readers.posts import PostFile
from polarlens.readers.records import ReadOptions
from reading import lines

MARCH_14, MARCH_15 = "2026-03-14T00:00:00Z", "2026-03-15T00:00:00Z"
POSTS = [("007", MARCH_14, 'Thé "vote",\nat last'), ("9876543210987654321", MARCH_15, "NA")]
TABLE = pd.DataFrame(POSTS, columns=["id", "date", "text"])


@pytest.fixture
def read(tmp_path):
    def read(content, name="posts.csv", **options):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return [(p.id, p.date, p.text) for p in PostFile(tmp_path / name, ReadOptions(**options))]

    return read


def with_long_window(content):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(content) + compressor.flush()


JSON_LINES = TABLE.to_json(orient="records", lines=True).encode()
FORMS = {
    "a.csv": TABLE.to_csv(index=False),
    "a.tsv": TABLE.to_csv(index=False, sep="\t"),
    "excel.txt": TABLE.to_csv(index=False, sep="\t"),
    "saved.CSV": "\ufeffMarch, all posts;;\r\n;;\r\n"
    + TABLE.rename(columns=str.upper).to_csv(index=False, sep=";", lineterminator="\r\n\r\n"),
    "a.jsonl": JSON_LINES,
    "lines.json": JSON_LINES,
    "list.json": "\ufeff" + TABLE.to_json(orient="records", indent=1),
    "list.jsonl": TABLE.to_json(orient="records"),
    "a.parquet": TABLE.to_parquet(),
    "a.csv.gz": gzip.compress(TABLE.to_csv(index=False).encode()),
    "RC_2026-03.zst": with_long_window(JSON_LINES),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_posts(read, name):
    assert read(FORMS[name], name) == POSTS


@pytest.mark.parametrize(
    "name", sorted(FORMS.keys() - {"a.tsv", "excel.txt", "saved.CSV", "a.csv"})
)
def test_a_cut_off_file_is_an_error(read, name):
    with pytest.raises(PolarlensError, match=f"{name}: .*cut off"):
        read(FORMS[name][:-6], name)


def test_a_workbook_with_a_title_a_notes_sheet_and_real_dates(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet("March")
    for row in (["March"], [], ["ID", "Date", "Text"], [1, datetime(2026, 3, 14), "Hi"], [2]):
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(None, "a.xlsx") == [("1", MARCH_14, "Hi"), ("2", "", "")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(PolarlensError, match="--sheet: Sheet, March, March Copy"):
        read(None, "a.xlsx")
    assert len(read(None, "a.xlsx", sheet="March")) == 2
    with pytest.raises(PolarlensError, match="cut off"):
        read((tmp_path / "a.xlsx").read_bytes()[:-99], "a.xlsx")


def test_plain_text_has_a_post_to_a_line(read):
    texts = ["Well, post, or not", "text"]
    assert read(f"{texts[0]}\r\n\r\n{texts[1]}", "a.txt") == [
        ("1", "", texts[0]),
        ("2", "", "text"),
    ]


def test_reddit(read):
    comment = {"id": "a", "body": "R&amp;D &amp;lt;3", "created_utc": "1773446400"}
    assert read(lines(comment), "a.ndjson") == [("a", MARCH_14, "R&D &lt;3")]
    submission = {"id": "b", "title": "Vote", "created_utc": 1773446400.0}
    dump = lines(*(submission | {"selftext": body} for body in ("Today", "[removed]")))
    assert [text for *_, text in read(dump, "a.ndjson")] == ["Vote\nToday", "Vote"]


def test_bluesky(read):
    post = {"uri": "at://x/1", "record": {"text": "Hi", "createdAt": "2026-03-14T01:00:00+01:00"}}
    assert read(lines(post), "a.jsonl") == [("at://x/1", MARCH_14, "Hi")]


def test_a_twarc_page_gives_its_own_posts_in_full(read):
    retweet = {
        "id": 1,
        "text": "RT @a: Half…",
        "referenced_tweets": [{"type": "retweeted", "id": 9}],
    }
    note = {"id": 2, "text": "Long…", "note_tweet": {"text": "Long &amp; whole"}}
    page = {"data": [retweet, note], "includes": {"tweets": [{"id": 9, "text": "Half and half"}]}}
    posts = read(lines(page, {"meta": {"result_count": 0}}), "a.jsonl")
    assert posts == [("1", "", "Half and half"), ("2", "", "Long & whole")]


@pytest.mark.parametrize("indent", [None, 1])
def test_telegram(read, tmp_path, indent):
    dates = {"date": "2026-03-14T02:00:00", "date_unixtime": "1773446400"}
    messages = [
        {"id": 1, "type": "service", "action": "pin_message", "text": "", **dates},
        {"id": 2, "type": "message", "text": ["Not ", {"type": "bold", "text": "now"}], **dates},
    ]
    chat = json.dumps({"name": "Chat", "messages": messages}, indent=indent)
    assert read(chat, "result.json") == [("2", MARCH_14, "Not now")]
    assert PostFile(tmp_path / "result.json", ReadOptions()).skipped == 1


@pytest.mark.parametrize(
    ("content", "message", "options"),
    [
        ("text,body\na,b", "text or body; give --text-field", {"text_fields": ("BODY",)}),
        (
            "nr,Beitrag\n1,b",
            "Give --text-field. It has: nr, Beitrag",
            {"text_fields": ("beitrag",)},
        ),
        ("text,post_id,uri\nb,1,2", "give --id-field", {"id_field": "uri"}),
        ("text,date\nb,01/02/2026", "line 2: .* --day-first or", {"day_first": True}),
        ("text,date\nb,last week", "line 2: 'last week' is no date", {"date_field": "none"}),
        ("text,x\nb,Совет в понедельник".encode("cp1251"), "--encoding", {"encoding": "cp1251"}),
    ],
)
def test_what_is_ambiguous_asks_for_the_option_that_settles_it(read, content, message, options):
    with pytest.raises(PolarlensError, match=message):
        read(content)
    assert read(content, **options)[0][2] == "b"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'id,text\n1,"a\nb"\n2,"never closed\n3,c', "line 4: unexpected end"),
        ("a.csv", "id,text\n1,one, two", "line 2 has 3 cells"),
        ("a.csv", "id,text,date\n1,a,\n2,cut", "line 3 has 2 cells"),
        ("a.csv", "id,text\n", "no posts"),
        ("a.csv", "text,date\na,13/01/2026\nb,01/13/2026", "line 3: .* other way round"),
        ("a.csv", "id,text\n1," + "x" * 1_000_001, "line 2: .*limit"),
        ("a.jsonl", lines({"text": "a"}, {"text": "x" * 1_000_001}), "line 2: a post has more"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n{"text": "c"}', "line 2 is damaged"),
        ("a.jsonl", '{"text": "a", "x": ' + "[" * 150 + "]" * 150 + "}", "line 1 is nested"),
        ("a.jsonl", '{"x": ' * 100_000, "line 1 is nested"),
        ("a.json", "[" * 100_000, "item 1 is nested"),
    ],
    ids=lambda value: value[:20],
)
def test_damage_is_named_with_its_place_and_quickly(read, name, content, message):
    start = time.monotonic()
    with pytest.raises(PolarlensError, match=message):
        read(content, name)
    assert time.monotonic() - start < 5


def test_one_date_settles_the_order_of_all(read):
    dates = [date for _, date, _ in read("text,date\na,01/02/2026\nb,13/02/2026\nc,2026/02/03")]
    assert [date[:10] for date in dates] == ["2026-02-01", "2026-02-13", "2026-02-03"]


@pytest.mark.parametrize(
    "spelling",
    [
        "1773446400000",
        "46095",
        "20260314",
        "14.03.2026",
        "14 March 2026",
        "Mar 14, 2026 12:00 AM",
        "Sat Mar 14 01:00:00 +0100 2026",
    ],
)
def test_spellings_of_a_date(spelling):
    assert parse_date(spelling, day_first=True).isoformat() == "2026-03-14T00:00:00+00:00"


@pytest.mark.parametrize("spelling", ["14 March", "12:30", "5", "14 March 2026 10:00 XYZ"])
def test_a_missing_part_of_a_date_is_not_made_up(spelling):
    with pytest.raises(ValueError):
        parse_date(spelling, day_first=True)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text(st.characters(codec="utf-8")), min_size=1), st.sampled_from(",;\t"))
def test_any_texts_come_back_from_a_csv_file(read, tmp_path, texts, delimiter):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert [text for *_, text in read(None, "a.csv")] == texts
