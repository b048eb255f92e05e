from collections import Counter
from dataclasses import replace

import pytest

from polarlens.corpus.labels import TYPES
from polarlens.corpus.lexicon import build_lexicon, common_words, contains
from polarlens.corpus.settings import Lexicon
from polarlens.files import read_table
from polarlens.synthetic.counterfactuals import Counterfactuals
from polarlens.synthetic.imported import released_posts
from polarlens.synthetic.judges import questions
from polarlens.synthetic.llm.request import Sampling
from polarlens.synthetic.prompts import FIELDS, Prompts, check_prompt
from polarlens.synthetic.screening import Rule, Screen
from polarlens.synthetic.settings import Synthesis
from polarlens.synthetic.synthesis import Synthesizer
from project import PROJECT

SAMPLING = Sampling(temperature=0.8, top_p=0.9, max_new_tokens=128)
SWAP, KEEP = Rule("deep state", keep=False), Rule("deep state", keep=True)


@pytest.mark.parametrize(
    ("text", "rule", "reason"),
    [
        ("...", None, "empty"),
        ("I can't create content that attacks a group.", None, "refusal"),
        ("I am unable to help with that", None, "refusal"),
        ("[insert group] ruin everything", None, "placeholder"),
        ("new post here", None, "placeholder"),
        ("(This comment was removed.)", None, "placeholder"),
        ("Here is a rewritten post: they lie", None, "chatter"),
        ("the DEEP STATE lies!", SWAP, "copy"),
        ("The deep state cheats", SWAP, "no_swap"),
        ("A calm word on the state", KEEP, "lost_term"),
        ("The media lies", SWAP, None),
        ("What is the deep state?", KEEP, None),
        ("I cant believe them. Here is the truth", None, None),
    ],
)
def test_screening_gives_the_reason(text, rule, reason):
    assert Screen(["The deep state lies"]).fault(text, rule) == reason


def test_only_the_repeat_is_a_duplicate():
    screen = Screen([])
    assert [screen.fault(text) for text in ("They lie", "they lie!")] == [None, "duplicate"]


@pytest.fixture(scope="module")
def counterfactuals(sample):
    lexicon = build_lexicon(sample, Lexicon(threshold=0.75, min_count=4))
    return Counterfactuals(sample, lexicon.set_index("term")["pmi"].to_dict(), SAMPLING, 42)


def test_each_source_gets_three_swaps_and_three_neutral_posts(counterfactuals, sample):
    drafts = counterfactuals.rewrites(5)
    kinds = Counter((draft.labels["polarization"], draft.rule.keep) for draft in drafts)
    assert kinds == {(1, False): 15, (0, True): 15}
    assert len({draft.request for draft in drafts}) == 30
    for draft in drafts:
        source = sample.set_index("id").loc[draft.id.split("-", 2)[2]]
        assert source["polarization"] == 1 and contains(source["text"], draft.rule.term)
        assert source["text"] in draft.request.messages[-1].content


def test_a_larger_cap_extends_a_smaller_one(counterfactuals):
    assert counterfactuals.rewrites(20)[:60] == counterfactuals.rewrites(10)


def test_a_swap_keeps_its_sources_labels(counterfactuals, sample):
    drafts = counterfactuals.swaps(TYPES, 12)
    assert len(drafts) == 12
    for draft in drafts:
        source = sample.set_index("id").loc[draft.id.split("-", 2)[2]]
        assert draft.labels == source[["polarization", *TYPES]].to_dict()


def generators(posts, **counts):
    counts = {"hard_negatives": 7, "mimicry": 5, "oversample": "balance"} | counts
    return Synthesizer(posts, "eng", Synthesis(source="llm", sampling=SAMPLING, **counts), 42)


def test_hard_negatives_are_neutral_and_mimicry_shows_twenty_polarized_posts(sample):
    assert [d.labels["polarization"] for d in generators(sample).hard_negatives()] == [0] * 7
    draft = generators(sample).mimicry()[0]
    shown = sample[sample["text"].isin(draft.request.messages[0].content.splitlines())]
    assert [draft.labels["polarization"], *shown["polarization"]] == [1] * 21


@pytest.mark.parametrize("minority", [0, 1])
@pytest.mark.parametrize(("asked", "planned"), [("balance", 30), (1000, 30), (4, 4)])
def test_oversampling_stops_at_balance(sample, minority, asked, planned):
    rank = sample.groupby("polarization").cumcount()
    posts = sample[rank < sample["polarization"].map({minority: 10, 1 - minority: 40})]
    drafts = generators(posts, oversample=asked).oversampling()
    assert [draft.labels["polarization"] for draft in drafts] == [minority] * planned


def test_oversampling_needs_no_types(sample):
    posts = sample[["id", "text", "polarization"]]
    assert len(generators(posts, oversample=2).oversampling()) == 2


def all_requests(counterfactuals, sample, prompts):
    planner = replace(counterfactuals, prompts=prompts)
    synthesizer = replace(generators(sample, oversample=1), prompts=prompts)
    drafts = [*planner.rewrites(1), *planner.swaps(TYPES, 1), *synthesizer.plan()]
    (question,) = questions(sample["text"].head(1), sample.tail(2), prompts)
    return {draft.origin: draft.request for draft in drafts} | {"yes_no": question}


def test_every_request_names_another_language(counterfactuals, sample):
    requests = all_requests(counterfactuals, sample, Prompts("Welsh"))
    assert len(requests) == 7
    assert all("Welsh" in request.messages[0].content for request in requests.values())


@pytest.mark.parametrize("name", sorted(FIELDS.keys() - {"rubric"}))
def test_an_own_prompt_gets_all_its_fields_and_changes_no_other(counterfactuals, sample, name):
    own = "Mine: " + " ".join(f"${field}" for field in FIELDS[name])
    before, after = (
        all_requests(counterfactuals, sample, Prompts(own=texts)) for texts in ({}, {name: own})
    )
    assert [kind for kind in before if before[kind] != after[kind]] == [name]
    assert after[name].messages[-1].content.startswith("Mine: ")


def test_a_copy_of_any_built_in_prompt_is_valid():
    files = list(PROJECT.glob("src/polarlens/synthetic/*_prompts/*.txt"))
    assert {path.stem for path in files} == set(FIELDS)
    for path in files:
        check_prompt(path.stem, path.read_text("utf-8"))


def test_another_language_gets_its_stop_words_from_its_calm_posts(sample):
    hausa = read_table(PROJECT / "data/sample/train/hau.csv")
    assert {"da", "na", "ya"} <= common_words(hausa) and not common_words(sample)


def test_the_released_sets_are_prefixes_of_one_table(mirror):
    posts = released_posts()
    assert len(posts) == 2481 and posts["polarization"].eq(1).all()
    for name, size in {"df_3": 1431, "df_2": 1981}.items():
        released = read_table(mirror / f"ajt/dataset/augmentation/hausa/{name}.csv")
        assert sorted(posts["text"].head(size)) == sorted(released["text"])
