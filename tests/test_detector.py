import numpy as np
import pandas as pd
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

import tiny_models
from polarlens.corpus.labels import LABELS, MANIFESTATIONS, TYPES
from polarlens.corpus.settings import Lexicon
from polarlens.corpus.text import words
from polarlens.detector import training
from polarlens.detector.assemble import assemble, fit_ngrams
from polarlens.detector.blend import as_probabilities
from polarlens.detector.calibration import fit_blend, fit_penalty
from polarlens.detector.model import Detector
from polarlens.detector.ngrams import FEATURES, count_ngrams, tf_idf
from polarlens.detector.objective import importance, known_labels
from polarlens.detector.settings import Encoder, Plan
from polarlens.detector.standalone import Defaults
from polarlens.detector.training import start_encoder, train_encoders
from polarlens.detector.training_posts import gather_posts, student_checks
from polarlens.detector.windows import Windows
from polarlens.errors import PolarlensError
from polarlens.evaluation.metrics import macro_f1
from polarlens.evaluation.thresholds import decide, decide_for_analysts, expected_f1_thresholds

TUNING = {
    "epochs": 6,
    "learning_rate": 2e-3,
    "batch_size": 16,
    "accumulation": 1,
    "warmup": 0.0,
    "weight_decay": 0.0,
    "freeze_embeddings": False,
    "max_length": 64,
}
LEXICON = Lexicon(threshold=0.75, min_count=4)


def planned(model, **changes):
    tuning = Encoder(model=model, **TUNING | changes)
    settings = {"seeds": [0], "folds": 2, "remedy": "none", "lowercase": True}
    return Plan(encoders={"tiny": tuning}, student=tuning, **settings)


def gathered(plan, posts, labels, outside=None, contrasts=False):
    defaults = Defaults.load()
    settings = defaults.detector.model_copy(update={"contrasts": contrasts})
    return gather_posts({"eng": posts}, outside, labels, plan, settings, LEXICON, defaults.mask)


def build(model, posts, labels, folder, **changes):
    posts = gathered(plan := planned(model, **changes), posts, labels)
    logits, _ = train_encoders(posts.train, posts.held_out, labels, plan, folder)
    return assemble("eng", plan, folder, folder / "tiny-0", posts, logits, LEXICON)


@pytest.fixture(scope="module")
def detector(tiny_encoder, sample, tmp_path_factory):
    return build(tiny_encoder, sample, LABELS, tmp_path_factory.mktemp("encoder")).detector


def test_it_gives_all_twelve_labels_and_a_calm_post_has_none(detector, sample):
    verdicts = detector.predict(sample["text"])
    assert list(verdicts) == ["status", *LABELS, *(f"p_{label}" for label in LABELS)]
    assert macro_f1(sample[["polarization"]], verdicts[["polarization"]]) > 0.85
    assert macro_f1(sample[TYPES], verdicts[TYPES]) > 0.45
    assert not verdicts.loc[verdicts["polarization"] == 0, LABELS].any(axis=None)
    assert verdicts.filter(like="p_").le(verdicts["p_polarization"], axis="index").all(axis=None)


def test_flagging_every_post_is_a_failure_even_where_the_types_vary(
    tiny_encoder, sample, monkeypatch, tmp_path
):
    monkeypatch.setattr(
        "polarlens.detector.assemble.expected_f1_thresholds",
        lambda probabilities: probabilities.median().to_dict() | {"polarization": 0.0},
    )
    with pytest.raises(PolarlensError, match="the eng detector has failed"):
        build(tiny_encoder, sample, LABELS, tmp_path)


def test_it_normalizes_and_takes_any_text(detector):
    raw, normal = detector.predict(["@bob lies https://x.example"]), "@USER lies HTTPURL"
    assert raw.equals(detector.predict(normal))
    assert detector.probabilities(["", "中文", "x" * 5000]).notna().all(axis=None)
    assert detector.probabilities(["they lie\u0301"]).equals(detector.probabilities(["they lié"]))
    assert list(detector.predict([])) == list(raw)


def test_a_series_or_a_table_keeps_its_index(detector, sample):
    posts = sample.sample(20, random_state=0)[["id", "text"]].rename(columns={"text": "Body"})
    alone = [detector.predict(text)["p_polarization"][0] for text in posts["Body"]]
    for texts in (posts["Body"], posts, posts[["Body"]], posts.set_axis([7] * 20)):
        assert (verdicts := detector.predict(texts)).index.equals(texts.index)
        assert detector.probabilities(texts).index.equals(texts.index)
        assert verdicts["p_polarization"].tolist() == pytest.approx(alone, abs=1e-6)
    for unclear in (posts.rename(columns={"Body": "x"}), {"text": "a"}, [["a", "b"]], [b"a"]):
        with pytest.raises(PolarlensError, match=r"which column|not as a dict|must be a string"):
            detector.predict(unclear)


def test_a_short_english_post_is_not_foreign(detector):
    english = ["Too bad", "Nah man.", "Gotta go fast!", "daaaaaamn", "lmao", "SO SAD", "ok boomer"]
    assert set(detector.predict(english)["status"]) == {"scored"}
    foreign = ["Привет всем", "你们好吗", "Das ist doch wirklich nicht wahr"]
    assert set(detector.predict(foreign)["status"]) == {"other_language"}


def test_a_kind_is_set_only_where_it_is_more_likely_than_not_for_a_polarized_post():
    chances = pd.DataFrame({"polarization": [0.9, 0.9, 0.6, 0.3], "other": [0.5, 0.4, 0.31, 0.29]})
    thresholds = {"polarization": 0.5, "other": 0.1}
    assert decide_for_analysts(chances, thresholds)["other"].tolist() == [1, 0, 1, 0]
    assert decide(chances, thresholds)["other"].tolist() == [1, 1, 1, 0]


def test_a_hostile_sentence_is_found_wherever_it_stands_in_a_long_post(detector, sample):
    scored = sample.assign(p=detector.probabilities(sample["text"])["polarization"])
    calm = [f"{text}." for text in scored.nsmallest(20, "p")["text"]]
    hostile = ". ".join(scored.nlargest(3, "p")["text"]) + "."
    posts = [" ".join([*calm[:at], hostile, *calm[at:]]) for at in (0, 10, 20)]
    verdicts = detector.predict([" ".join(calm), *posts])
    assert len(posts[0].split()) > 200 and set(verdicts["status"]) == {"scored"}
    assert verdicts["polarization"].tolist() == [0, 1, 1, 1]


@given(
    st.text("ab .!中。", max_size=300).map(lambda text: " ".join(text.split())), st.integers(4, 60)
)
def test_windows_fit_and_hold_every_character(post, size):
    windows = Windows(size).of(post, lambda piece: piece.count("中") > 3)
    assert all(len(w) <= size and w.count("中") <= 3 and w in post for w in windows)
    assert set("".join(windows)) - {" "} == set(post) - {" "}


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=6), st.integers(2, 30), st.floats(1, 3))
def test_more_of_the_same_raises_no_score(scores, times, penalty):
    log_odds = np.array([[score, -score] for score in scores * (1 + times)])
    counts, labels = [len(scores), times * len(scores)], ["polarization", "political"]
    short, long = Windows(280, penalty).pooled(log_odds, counts, labels)
    assert long[0] <= short[0] + 1e-9 <= max(scores) + 2e-9 and long[1] == pytest.approx(short[1])


def test_the_penalty_brings_long_calm_posts_down_to_their_windows():
    log_odds, counts = np.random.default_rng(0).normal(-3, 2, (4000, 1)), [8] * 500
    penalty = fit_penalty(log_odds, counts, ["polarization"], Windows(280))
    pooled = Windows(280, penalty).pooled(log_odds, counts, ["polarization"])
    assert penalty > 1 and expit(pooled).mean() == pytest.approx(expit(log_odds).mean(), abs=0.003)


def test_every_own_post_trains_and_is_scored_by_a_fold_that_never_saw_it(
    tiny_encoder, sample, tmp_path, monkeypatch
):
    copies = sample.head(30).assign(id=lambda posts: "copy-" + posts["id"])
    plan, labels, seen = planned(tiny_encoder), ["polarization"], []
    posts = gathered(plan, pd.concat([sample, copies]), labels, contrasts=True)
    monkeypatch.setattr(training, "fine_tune", lambda _, rows, *__: seen.append(rows) or [0.0])
    train_encoders(posts.train, posts.held_out, labels, plan, tmp_path)
    first, *folds = seen
    assert not first["own"].any() and set(pd.concat(folds)["id"]) == set(posts.train["id"])
    for fold, rows in posts.held_out.groupby("fold"):
        assert set(rows["text"]).isdisjoint([*first["text"], *folds[fold]["text"]])
        assert rows["polarization"].mean() == pytest.approx(0.5, abs=0.08)
    assert set(student_checks(posts.held_out)["text"]).isdisjoint(posts.student["text"])


def test_letter_case_does_not_move_a_score(tiny_llama, sample, tmp_path):
    build(tiny_llama, sample, ["polarization"], tmp_path / "encoder").save(tmp_path)
    detector, texts = Detector.load(tmp_path), ["They Ruin Everything", "they ruin everything"]
    assert len(np.unique(detector.encoders["tiny-0"].logits(texts))) == 2
    assert detector.predict(texts[0]).equals(detector.predict(texts[1]))


def test_a_corpus_without_manifestations_or_with_an_absent_type(tiny_encoder, sample, tmp_path):
    posts = sample.drop(columns=MANIFESTATIONS).assign(other=0)
    detector = build(tiny_encoder, posts, ["polarization", *TYPES], tmp_path).detector
    verdicts = detector.predict(sample["text"])
    assert "stereotype" not in verdicts and verdicts["p_other"].max() < 0.05
    assert not verdicts["other"].any()


@pytest.mark.parametrize("architecture", ["BertModel", "XLMRobertaModel"])
def test_an_encoder_starts_from_each_labels_rate(tmp_path, sample, architecture):
    model = tiny_models.encoder(tmp_path, sample["text"], getattr(transformers, architecture))
    encoder = start_encoder(sample.assign(weight=1.0, other=0), LABELS, planned(model).student, 0)
    logits = encoder.predict_logits(sample["text"]).mean(0)
    assert logits[LABELS.index("other")] < -3 < logits[0]


def test_only_polarized_posts_teach_the_other_labels_and_a_missing_one_is_no_zero():
    posts = pd.DataFrame({"polarization": [0, 1, 1, 1], "political": [0, 1, 0, 0]})
    known = known_labels(posts, ["polarization", "political", "stereotype"])
    weights = importance(known, pd.Series([3, 1, 1, 1]), balance=0)
    assert weights.to_dict("list") == {
        "polarization": [3, 1, 1, 1],
        "political": [0, 1, 1, 1],
        "stereotype": [0, 0, 0, 0],
    }
    rare, common, _ = importance(known, pd.Series([1] * 4), balance=1)["political"][1:]
    assert rare > 1 > common


def test_ngrams_learn_a_script_without_spaces():
    texts = ["他们都是骗子", "骗子都该滚蛋", "今天天气很好", "天气不错出门"]
    posts = pd.DataFrame({"text": texts, "polarization": [1, 1, 0, 0], "weight": 1.0})
    hostile, calm = fit_ngrams(posts, ["polarization"]).logits(["那群骗子啊", "明天的天气"])[:, 0]
    assert hostile > 0 > calm


@given(st.lists(st.text("aA é中İΣ.\t\x1c", max_size=20), min_size=1, max_size=4))
def test_the_ngrams_are_those_that_stored_models_have(texts):
    hashing = {"n_features": FEATURES, "alternate_sign": False, "norm": None}
    views = [
        HashingVectorizer(tokenizer=words, token_pattern=None, ngram_range=(1, 2), **hashing),
        HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), **hashing),
    ]
    idf = np.arange(2 * FEATURES, dtype=np.float32).reshape(2, -1) % 3
    ours = tf_idf(count_ngrams(texts), idf)
    for at, view in enumerate(views):
        theirs = normalize(view.transform(texts).log1p().multiply(idf[at]))
        assert abs(ours[:, at * FEATURES : (at + 1) * FEATURES] - theirs).max() < 1e-6


def test_the_blend_calibrates_and_ignores_a_component_that_knows_nothing():
    random = np.random.default_rng(0)
    true = random.normal([0, -1], 2, (4000, 2))
    polarized, political = (random.logistic(size=true.shape) < true).T.astype(int)
    posts = pd.DataFrame({"polarization": polarized, "political": political * polarized})
    known = known_labels(posts, list(posts))
    log_odds = np.stack([3 * true + 2, random.normal(size=true.shape)], axis=-1)
    blend = fit_blend(log_odds, known)
    assert blend.weights == pytest.approx(np.array([[1 / 3, 0]] * 2), abs=0.07)
    assert (
        np.abs(
            as_probabilities(blend.log_odds(log_odds), list(posts)).values
            - expit(true).cumprod(axis=1)
        ).mean()
        < 0.02
    )


def test_thresholds_without_gold_come_close_to_the_best_with_it():
    random = np.random.default_rng(0)
    chances = expit(random.normal([-1, -2], 1.5, (20000, 2)))
    gold = (random.random(chances.shape) < chances).cumprod(axis=1)
    probabilities = pd.DataFrame(chances.cumprod(axis=1), columns=["polarization", "other"])
    chosen = expected_f1_thresholds(probabilities)

    def f1(label, threshold):
        decisions = decide(probabilities, chosen | {label: threshold})[[label]]
        copies = 1 if label == "polarization" else 2  # two columns score the positive class alone
        truth = gold[:, [list(chosen).index(label)] * copies]
        return macro_f1(truth, np.tile(decisions, copies))

    for label, threshold in chosen.items():
        assert f1(label, threshold) > max(f1(label, cut / 50) for cut in range(1, 50)) - 0.01
    assert chosen["other"] < 0.25


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4))
def test_no_label_without_polarization(values):
    probabilities = pd.DataFrame([values[:2]], columns=["polarization", "political"])
    (row,) = decide(probabilities, dict(zip(probabilities, values[2:], strict=True))).to_numpy()
    assert row[1] == (values[0] >= values[2] and values[1] >= values[3])
