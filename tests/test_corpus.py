import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polarlens.corpus.labelled import own_corpus, parse_labelled_csv
from polarlens.corpus.settings import Split
from polarlens.corpus.split import split_posts
from polarlens.corpus.text import bare, clean_post
from polarlens.errors import PolarlensError
from polarlens.files import read_table, write_table
from polarlens.pipeline.stages import corpus


@pytest.mark.parametrize(
    ("raw", "normal"),
    [
        ("@bob and @Al_1 agree", "@USER and @USER agree"),
        ("see @URL now", "see HTTPURL now"),
        ("duba ##url", "duba HTTPURL"),
        ("https://example.com/@me?x=1 www.example.com", "HTTPURL HTTPURL"),
        ("@urlich wrote", "@USER wrote"),
        ("write to me@example.com", "write to @USER"),
        ("RT @pat: @josé @bob@host.example u/bob_1 <@123> hi", "@USER " * 5 + "hi"),
        ("你好@bob你好 @名字 是", "你好@USER你好 @USER 是"),
        ("R&D &amp;amp; more &#39;x&#39; ?a=1&copy=2", "R&D & more 'x' ?a=1&copy=2"),
        ("&gt; They are vermin\n>>Yes\n\nNo, they are not", "No, they are not"),
        (">50% agree\n>:( sad\n>!he wins!<\n>>123 yes", ">50% agree >:( sad he wins @USER yes"),
        ("[quote=bob]a[quote]b[/quote]c[/quote][b]No[/b]", "No"),
        ("<p>One<br>two</p><blockquote><p>a</p>b</blockquote><script>x</script>", "One two"),
        ('<a class="u-url mention" href="/@pat">@<span>pat</span></a>hi', "@USER hi"),
        ('<a class="mention hashtag" href="/t">#<span>BigNews</span></a>', "Big News"),
        ("<b>If</b> a <b and c> d <3", "If a <b and c> d <3"),
        (
            "# **So** _wrong_, f**k, a_b [see](https://a.example/b)",
            "So wrong, f**k, a_b see HTTPURL",
        ),
        ("#BLMIsGood #stop_it#now #1 in C#", "BLM Is Good stop it now #1 in C#"),
        (
            "\U0001d401\U0001d428ld \u1d04\u1d00\u1d18 \u24de\uff4e in\u200bside",
            "Bold cap on inside",
        ),
        ("ɓera ɗaya ƙasa", "ɓera ɗaya ƙasa"),
        ("fine😂ok", "fine face with tears of joy ok"),
        ("two\r\n lines", "two lines"),
        ("\u201cthey\u2019re \u2018fine\u2019\u201d", "\"they're 'fine'\""),
    ],
)
def test_normalization(raw, normal):
    assert clean_post(raw) == normal


@given(
    st.lists(st.sampled_from(["@a", "@URL", "##url", "😂", "é", "中", "x", " ", "\n", "#", "."]))
)
def test_normalizing_twice_changes_nothing(pieces):
    once = clean_post(" ".join(pieces))
    assert clean_post(once) == once


@given(st.integers(0, 2**32 - 1))
def test_the_split_is_a_stratified_partition(seed):
    posts = pd.DataFrame({"id": range(200), "polarization": [1] * 60 + [0] * 140})
    parts = split_posts(posts, Split(seed=seed, validation=0.1, internal_test=0.1)).values()
    assert sorted(pd.concat(parts)["id"]) == list(range(200))
    assert [(len(p), p["polarization"].sum()) for p in parts] == [(160, 48), (20, 6), (20, 6)]


def test_a_table_keeps_texts_that_look_like_other_things(tmp_path):
    table = pd.DataFrame({"id": ["007", "1e3", "x"], "text": ["NA", "null", 'a "b",\nc']})
    write_table(table, tmp_path / "posts.csv")
    assert read_table(tmp_path / "posts.csv").equals(table)


@pytest.mark.parametrize(
    "saved",
    [
        'text,polarization\n"Né, ici",1\nNA,0\n',
        '\ufefftext,polarization\r\n"Né, ici",1\r\nNA,0\r\n',
        "Text;Polarization\nNé, ici;TRUE\n;\n\nNA;FALSE",
        "My posts\n\nid\t polarization \tTEXT\n1\tyes\tNé, ici\n2\tNo\tNA\n",
        'text,polarization,,\n"Né, ici",1.0,,\nNA,0.0,,\n',
        'text,polarization,note\n"Né, ici",y\nNA,n\n',
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(saved):
    posts = parse_labelled_csv(saved.encode(), "mine.csv", ["polarization"])
    assert posts.to_dict("list") == {"text": ["Né, ici", "NA"], "polarization": [1, 0]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no posts"),
        (b"post,polarization\na,1\n", "no header"),
        (b"text,polarization\n", "no posts"),
        (b"text,label\na,1\n", "no polarization column"),
        (b"text,polarization\na,1\nb,maybe\n", "line 3: polarization is 'maybe'"),
        (b"text,polarization\na,\n", "line 2"),
        (b"polarization,text\n1,a, b\n", "line 2 has 3 cells"),
        (b'polarization,text\n1,"cut off', "line 2"),
        (b"text,Text,polarization\na,b,1\n", "two columns"),
    ],
)
def test_a_bad_csv_names_the_cause(content, cause):
    with pytest.raises(PolarlensError, match=rf"mine\.csv.*{cause}"):
        parse_labelled_csv(content, "mine.csv", ["polarization"])


def test_an_own_corpus_is_split_with_each_post_once(tmp_path, sample):
    typed = sample.drop(columns="id").astype(str)
    typed.loc[sample["polarization"] == 0, "political":] = ""
    write_table(
        pd.concat([typed, typed.head(9).assign(text="@bob " + typed["text"].head(9))]),
        tmp_path / "mine.csv",
    )
    parts = own_corpus(tmp_path / "mine.csv")
    assert [len(part) for part in parts.values()] == [128, 0, 32]
    together = pd.concat(parts.values()).sort_index()
    expected = sample.assign(text=sample["text"].map(bare))
    assert together.drop(columns="id").equals(expected.drop(columns="id"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t.head(30), "needs 25 different posts with it"),
        (lambda t: t.assign(text="same"), "polarization has 0 and 0"),
        (lambda t: t.assign(text=" "), "polarization has 0 and 0"),
        (lambda t: t.assign(other=""), "other is blank or given both ways"),
        (lambda t: t.assign(other=1), "not polarized cannot be other"),
        (lambda t: t.drop(columns="polarization"), "no polarization column"),
    ],
)
def test_an_unfit_own_corpus_names_the_cause(tmp_path, sample, change, cause):
    write_table(change(sample), tmp_path / "mine.csv")
    with pytest.raises(PolarlensError, match=cause):
        own_corpus(tmp_path / "mine.csv")


def test_an_empty_post_keeps_its_row_and_test_labels_stay_out_of_the_split(workspace, sample):
    posts = sample.assign(text=["", " \n", *sample["text"][2:]], canary="x")
    for part in ("train", "dev", "test"):
        write_table(posts, f"data/raw/ita/{part}.csv")
    corpus.split("ita")
    texts = read_table("data/split/ita/official_texts.csv")
    assert list(texts) == ["id", "text"] and texts["text"].count() == 2 * len(sample)
