import json
import shutil
import sys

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
from polarlens.detector.assemble import assemble, fit_blend, fit_ngrams
from polarlens.detector.model import Detector
from polarlens.detector.ngrams import FEATURES, count_ngrams, tf_idf
from polarlens.detector.objective import importance, known_labels, label_rates
from polarlens.detector.settings import Plan
from polarlens.detector.training import train_encoder
from polarlens.errors import PolarlensError
from polarlens.evaluation.metrics import macro_f1
from polarlens.evaluation.thresholds import decide, expected_f1_thresholds
from polarlens.transformer.classifier import save_classifier
from polarlens.transformer.training.settings import Tuning
from project import run

TUNING = {
    "epochs": 4,
    "learning_rate": 2e-3,
    "batch_size": 16,
    "accumulation": 1,
    "warmup": 0.0,
    "weight_decay": 0.0,
    "freeze_embeddings": False,
    "max_length": 64,
}


def build(model, posts, labels, folder):
    train = posts.drop(posts.index[::4]).assign(weight=1.0, model_written=False)
    tuning, lexicon = Tuning(model=model, **TUNING), Lexicon(threshold=0.75, min_count=4)
    plan = Plan(encoders={"tiny": tuning}, seeds=[0], remedy="none", lowercase=True)
    save_classifier(train_encoder(train, labels, tuning, 0)[0], folder / "tiny-0")
    return assemble("eng", plan, folder, folder / "tiny-0", train, posts.iloc[::4], lexicon)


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
    frozen = Tuning(model=model, **TUNING | {"epochs": 1, "learning_rate": 1e-9})
    encoder, _ = train_encoder(sample.assign(weight=1.0, other=0), LABELS, frozen, 0)
    logits = encoder.predict_logits(sample["text"]).mean(0)
    assert logits[LABELS.index("other")] < -3 < logits[0]


LOAD = """
import socket, sys
socket.socket.connect = None
from polarlens.detector.model import Detector
print(Detector.load("moved").probabilities(sys.argv[1:]).to_json(double_precision=15))
"""


@pytest.mark.slow
def test_the_folder_loads_alone_offline_and_without_pickle(tmp_path, tiny_encoder, sample):
    base = shutil.copytree(tiny_encoder, tmp_path / "base")
    built, texts = build(str(base), sample, LABELS, base / "tuned"), sample["text"].head(5).tolist()
    built.save(tmp_path / "saved")
    shutil.rmtree(base)
    folder = (tmp_path / "saved").rename(tmp_path / "moved")
    assert {path.suffix for path in folder.rglob("*.*")} == {".json", ".safetensors"}
    reloaded = json.loads(run(tmp_path, sys.executable, "-c", LOAD, *texts).splitlines()[-1])
    assert pd.DataFrame(reloaded).to_numpy() == pytest.approx(
        built.detector.probabilities(texts).to_numpy()
    )


def test_another_folder_is_refused(tmp_path):
    with pytest.raises(PolarlensError, match="is no detector"):
        Detector.load(tmp_path)
    (tmp_path / "detector.json").write_text('{"format_version": 99}')
    with pytest.raises(PolarlensError, match="newer polarlens"):
        Detector.load(tmp_path)
    (tmp_path / "detector.json").write_text('{"format_version": 1}')
    with pytest.raises(PolarlensError, match="train it again"):
        Detector.load(tmp_path)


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
    blend = fit_blend(log_odds, known, label_rates(known))
    assert blend.weights == pytest.approx(np.array([[1 / 3, 0]] * 2), abs=0.07)
    assert (
        np.abs(
            blend.probabilities(log_odds, list(posts)).values - expit(true).cumprod(axis=1)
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
