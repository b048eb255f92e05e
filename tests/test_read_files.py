"""Formats, encodings, compression, limits, and files that change."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import sqlite3
import time
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from polarlens.errors import PolarlensError
from polarlens.experiments.competition import read_task_labels
from polarlens.readers import decoding, json_values
from polarlens.readers.posts import read_csv
from polarlens.readers.sources import zstd
from reading import MARCH_14, lines, opened, rows, texts


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def delimited(records, delimiter):
    writer = csv.DictWriter(text := io.StringIO(), records[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def workbook(records):
    book = openpyxl.Workbook()
    for row in [records[0], *(record.values() for record in records)]:
        book.active.append(list(row))
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_json(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


TEXT_FORMS = {
    "a.csv": lambda records: delimited(records, ","),
    "semicolons.csv": lambda records: delimited(records, ";"),
    "a.tsv": lambda records: delimited(records, "\t"),
    "piped": lambda records: delimited(records, "|"),
    "a.jsonl": lambda records: "\n".join(map(as_json, records)),
    "a.json": lambda records: as_json(records, indent=1),
    "page.json": lambda records: as_json({"items": records}),
    "thread": lambda records: as_json(records[0] | {"replies": records[1:]}),
}
BINARY_FORMS = {"a.xlsx": workbook, "a.parquet": lambda records: pd.DataFrame(records).to_parquet()}
PACKINGS = {
    "": lambda content, name: content,
    ".gz": lambda content, name: gzip.compress(content),
    ".bz2": lambda content, name: bz2.compress(content),
    ".xz": lambda content, name: lzma.compress(content, preset=0),
    ".zst": lambda content, name: zstd.compress(content),
    ".zip": lambda content, name: zipped({name: content, f"__MACOSX/._{name}": "", "README": ""}),
}
WORDS = ["the café", "don\u2019t", "€5 a day", "Grüße", "mañana", '"', ",", ";", "\t", "\n", "NA"]
WESTERN = st.lists(st.sampled_from(WORDS), max_size=8).map(lambda w: " ".join(["They say", *w]))
ANY_TEXT = st.text(st.characters(codec="utf-8"))
seeded = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)


def comes_back(folder, posts, name, write, packing):
    expected = [(f"{number:03}", MARCH_14, text) for number, text in enumerate(posts)]
    content = write([dict(zip(["id", "date", "text"], row, strict=True)) for row in expected])
    return rows(opened(folder, PACKINGS[packing](content, name), name + packing)) == expected


@pytest.mark.parametrize("name", TEXT_FORMS)
@seeded
@given(
    st.tuples(
        st.lists(ANY_TEXT | WESTERN, min_size=1, max_size=5),
        st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    )
    | st.tuples(
        st.lists(WESTERN, min_size=1, max_size=5),
        st.sampled_from(["cp1252", "utf-16-le", "utf-16-be", "utf-32"]),
    ),
    st.sampled_from(list(PACKINGS)),
)
@example((["a\nb\tc\td", "a\n<html>", "\0" * 9], "utf-8"), "")
def test_posts_come_back_from_any_text_form(tmp_path, name, written, packing):
    posts, encoding = written
    assert comes_back(
        tmp_path, posts, name, lambda records: TEXT_FORMS[name](records).encode(encoding), packing
    )


@pytest.mark.parametrize("name", BINARY_FORMS)
@seeded
@given(st.lists(WESTERN, min_size=1, max_size=5), st.sampled_from(list(PACKINGS)))
def test_posts_come_back_from_any_binary_form(tmp_path, name, posts, packing):
    assert comes_back(tmp_path, posts, name, BINARY_FORMS[name], packing)


@pytest.mark.parametrize("packing", sorted(PACKINGS.keys() - {""}))
def test_a_packed_file_that_is_cut_off(tmp_path, packing):
    with pytest.raises(PolarlensError, match="cut off"):
        opened(tmp_path, PACKINGS[packing](b"text\nHi\n" * 9, "a.csv")[:-5])


def test_a_late_accent_settles_the_encoding(tmp_path):
    table = "id,text\n" + "1,The hall opens at nine\n" * 60_000 + "2,The café opens\n"
    file = opened(tmp_path, table.encode("cp1252"))
    assert texts(file)[-1] == "The café opens" and "Windows-1252" in file.describe()
    assert "encoding" not in opened(tmp_path, table).describe()


def test_valid_utf8_is_never_taken_for_another_encoding(tmp_path):
    posts = ["Ã© Â£ â€™", "§§§ ¤¤¤ ½½½", "charset=cp1252"]
    assert texts(opened(tmp_path, "\n".join(posts), "a.txt")) == posts


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text\nThe café\n".encode() + b"is \xff open\n", "line 3 is damaged"),
        ("text\nThe café 🐑".encode()[:-1], "line 2 is damaged or cut off"),
        ("text\nCafé\n".encode() + "Café\n".encode("cp1252"), "line 3 .* not all UTF-8"),
        (b"\xef\xbb\xbftext\nThe caf\xe9 opens", "line 2 is damaged"),
        ("id,text\n1,Hi\n".encode("utf-16")[:-1], "--encoding"),
        (f"url,text\n{'a' * 300},Совет собирается в понедельник".encode("cp1251"), "--encoding"),
    ],
)
def test_what_would_be_mojibake_is_refused(tmp_path, content, message):
    with pytest.raises(PolarlensError, match=message):
        opened(tmp_path, content)


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table posts (text)")
    return connection.serialize()


@pytest.mark.parametrize("name", ["a.txt", "posts"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<!DOCTYPE html>\n<html><body><p>Hi</p></body></html>", "HTML"),
        ('<div class="post">\n<p>Hi</p>\n</div>', "HTML"),
        ("<posts>\n <post>Hi</post>\n</posts>", "XML"),
        ('<?xml version="1.0"?><rss/>'.encode("utf-16"), "XML"),
        ("14/03/2026, 10:00 - Ana: Hi\nand more\nand more", "WhatsApp"),
        ("3/14/26, 10:00\u202fAM - Ana: Hi\n3/14/26, 10:01\u202fAM - Ben: Ho", "WhatsApp"),
        ("\u200e[14.03.26, 10:00:05] Ana: Hi\n[14.03.26, 10:00:09] Ben: Ho", "WhatsApp"),
        ("Ana, [14.03.2026 10:00]\nHi", "chat log"),
        ("--- Log opened\n10:00 <ana> Hi\n10:01 <ben> Ho", "chat log"),
        ("[2026-03-14 10:00:00] ana: Hi\n[2026-03-14 10:00:01] ben: Ho", "chat log"),
        ("Ana: Hi\nBen: Ho\nAna: Well\nBen: Yes", "chat log"),
        ("- id: 1\n  text: Hi\n- id: 2\n  text: Ho", "named values"),
        ("1\n00:00:01,000 --> 00:00:02,000\nHi", "subtitle"),
        ("{'id': 1, 'text': 'Hi'}", "Python"),
        ('Connected\n{"text": "Hi"}\n{"text": "Ho"}', "JSON"),
        ("nr,Beitrag\n1,Hallo\n2,Ja, gut", "--text-field. It has: nr, Beitrag"),
        ("nr, Beitrag\n1, Hallo\n2, Ja", "--text-field"),
        ('Export\n\nAutor;Beitrag\nana;"Ja\ngut"\nben;Nein', "It has: Autor, Beitrag"),
        ("ana\tThe hall opens\nben\tIt is shut", "--text-field"),
        ("They always lie,1\nThe hall opens,0", "--text-field"),
        ("| who | said |\n|---|---|\n| ana | Hi |", "--text-field"),
        ('[[1, "Hi"], [2, "Ho"]]', "without field names"),
        ("id  said\n1   The hall opens\n2   See you", "lined up with spaces"),
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (database(), "SQLite"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
        (zipped({"a.csv": "text\nHi", "b/c.csv": "text\nHo"}), r"2 files \(a.csv, b/c.csv\)"),
        (zipped({}), "without a data file"),
        (bytes(range(256)) * 9, "binary"),
        (bytes(range(1, 128)) * 9, "binary"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_what_is_not_understood_is_refused_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(PolarlensError, match=cause):
        opened(tmp_path, content, name)


@pytest.mark.parametrize(
    "posts",
    [
        ["Well, they lie", "Yes, they do", "No, they do not"],
        ["Well, post, or not", "Hi, text, there"],
        ["1,000 people marched", "2,500 stayed at home"],
        ["They lie; we pay", "They talk; we work"],
        ["Yes,no way!", "The hall opens at nine"],
        ["<3 this town", "<b>Vote</b> today", "<user> <url>"],
        ["[deleted]", "{sigh} again", '"Freedom, they said'],
        ["BREAKING: a", "BREAKING: b", "BREAKING: c", "BREAKING: d"],
        ["10:00 is too early", "14/03/2026 was a good day"],
        ["The hall opens", "comment", "See you"],
    ],
)
def test_plain_text_is_still_a_post_to_a_line(tmp_path, posts):
    assert texts(opened(tmp_path, "\n".join(posts), "posts")) == posts


@pytest.mark.parametrize(
    "table",
    [
        'id,text\n1,"Yes, we do"\n2,No',
        'id, text\n1, "Yes, we do"\n2, No',
        "Export of March\n\nid;text\n1;Yes, we do\n2;No",
        "Exported by:;Ana\nid;text\n1;Yes, we do\n2;No",
        "sep=;\nid;text\n1;Yes, we do\n2;No",
        "text\nYes, we do\nNo",
        'text\n"Yes, we do"\nNo',
        "\n" * 30 + "id\ttext\n1\tYes, we do\n\ufeffid\ttext\n2\tNo",
    ],
)
def test_a_table_on_standard_input(tmp_path, table):
    assert texts(opened(tmp_path, table, "posts")) == ["Yes, we do", "No"]


@pytest.mark.parametrize(
    "table",
    [
        "id,type,caption\n1,post,They lie\n2,comment,Hi",
        "user,type,caption\nana,post,Hi\nben,comment,Ho",
        "user,type,caption\r\r\nana,post,Hi\r\r\nben,comment,Ho",
        "type,caption\nimage,Hi\ntext,Ho\nvideo,Hum",
        "caption\npost\nHi",
        "1,post,Hi\n2,comment,Ho",
        "ana,post,The hall opens at nine\nben,comment,See you all there",
    ],
)
def test_a_row_is_never_guessed_to_be_the_header(tmp_path, table):
    with pytest.raises(PolarlensError, match="--text-field"):
        opened(tmp_path, table)
    header, *cells = filter(None, csv.reader(table.splitlines()))
    with pytest.raises(PolarlensError, match="--text-field"):
        opened(tmp_path, workbook([dict(zip(header, c, strict=True)) for c in cells]), "a.xlsx")


@pytest.mark.parametrize(
    "posts",
    [
        ['"Freedom, they said', "Hi", 'He is 6 foot 2"'],
        ['"Freedom" they said', '"Yes"'],
        [*["Hi"] * 50, '"Never closed'],
    ],
)
def test_stray_quotes_in_tsv(tmp_path, posts):
    records = [{"id": number, "text": text} for number, text in enumerate(posts)]
    unquoted = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(posts))
    for table in (unquoted, delimited(records, "\t")):
        assert texts(opened(tmp_path, table, "a.tsv")) == posts


@pytest.mark.parametrize(
    ("name", "start", "unit", "message"),
    [
        ("a.txt", b"Hi", b"\n", "blank lines"),
        ("a.csv", b"id,text\n", b',""\r\n', "blank"),
        ("a.csv", b"id,text\n", b"1,a" + b"\r" * 9999, "blank lines"),
        ("a.json", b"[", b" ", "nearly all blank"),
        ("a.json", b'[{"text": "', b'a\\"', "more than 2,000,000 characters"),
        ("a.json", b'{"a": [', b'"abcdefghijklmnopqrstuvwxyz",', "more than 2,000,000 characters"),
        ("a.jsonl", b'{"text": "', b"a", "more than 2,000,000 characters"),
    ],
    ids=lambda value: repr(value)[:15],
)
def test_an_endless_file_is_refused_quickly(tmp_path, monkeypatch, name, start, unit, message):
    for module in (decoding, json_values):
        monkeypatch.setattr(module, "MAX_LINE_CHARACTERS", 2_000_000)
    content = gzip.compress(start) + gzip.compress(unit * (2**20 // len(unit))) * 40
    began = time.process_time()
    with pytest.raises(PolarlensError, match=message):
        opened(tmp_path, content, f"{name}.gz")
    assert time.process_time() - began < 5


@pytest.mark.parametrize("unit", ["a", "a</t></r><r><t>"])
@pytest.mark.parametrize(
    ("part", "xml"),
    [
        ("xl/sharedStrings.xml", "<sst><si><r><t>{}</t></r></si></sst>"),
        ("xl/worksheets/sheet1.xml", "<row><c><is><r><t>{}</t></r></is></c></row>"),
    ],
)
def test_a_huge_cell_is_refused_before_it_is_parsed(tmp_path, part, xml, unit):
    parts = {"[Content_Types].xml": "", part: xml.format(unit * (20 * 2**20 // len(unit)))}
    with pytest.raises(PolarlensError, match="a cell or a row is over the limit"):
        opened(tmp_path, zipped(parts), "a.xlsx")


def rewrite_keeping_its_time(path):
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"old", b"new"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace(path):
    path.with_name("other").write_bytes(path.read_bytes().replace(b"old", b"new"))
    path.with_name("other").replace(path)


@pytest.mark.parametrize("read_before", [0, 10])
@pytest.mark.parametrize(
    "change",
    [
        rewrite_keeping_its_time,
        replace,
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: path.write_bytes(path.read_bytes() + b'{"text": "new"}\n'),
        lambda path: path.unlink(),
    ],
)
def test_a_file_that_changes_is_an_error(tmp_path, change, read_before):
    file = opened(tmp_path, lines({"text": "old " * 200}) * 1000, "a.jsonl")
    posts = iter(file)
    seen = [next(posts) for _ in range(read_before)]
    change(file.path)
    with pytest.raises(PolarlensError, match=r"a\.jsonl: it changed"):
        seen.extend(posts)
    assert bool(seen) == bool(read_before) and not any("new" in post.text for post in seen)


def test_a_change_after_the_last_block_was_read_is_an_error_too(tmp_path):
    posts = iter(file := opened(tmp_path, "text\nold\nold\n"))
    next(posts)
    file.path.write_text("text\nold\n")
    with pytest.raises(PolarlensError, match="it changed"):
        list(posts)


LABELLED = [{"ID": "eng_1", "Text": "The café opens", "polarization": "1"}]
TABLES = {
    "a.csv": delimited(LABELLED, ";").encode("cp1252"),
    "a.tsv": delimited(LABELLED, "\t").encode("utf-16"),
    "a.csv.xz": lzma.compress(delimited(LABELLED, ",").encode()),
    "a.jsonl": lines(*LABELLED).encode(),
    "a.xlsx": workbook(LABELLED),
}


@pytest.mark.parametrize("name", TABLES)
def test_corpora_and_the_competitions_files_have_the_same_reader(tmp_path, name):
    (post,) = read_csv(TABLES[name], "text", "corpus.csv")
    assert (post.id, post.text, post.label("polarization")) == ("eng_1", "The café opens", 1)
    (tmp_path / name).write_bytes(TABLES[name])
    assert read_task_labels([tmp_path])["eng", "subtask1"].loc["eng_1", "polarization"] == 1
