import json
import sys
from contextlib import nullcontext
from functools import partial
from random import Random

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from transformers import set_seed

from polarlens.corpus.labels import LABELS, TYPES
from polarlens.errors import PolarlensError
from polarlens.evaluation.metrics import macro_f1
from polarlens.synthetic.selection import mix_posts
from polarlens.transformer.batches import epoch_batches
from polarlens.transformer.classifier import load_classifier, save_classifier
from polarlens.transformer.inference.predictor import Predictor
from polarlens.transformer.loading import compute_dtype
from polarlens.transformer.training.fit import fit
from polarlens.transformer.training.settings import Adapter, Recipe
from polarlens.transformer.training.start import start_classifier
from polarlens.transformer.training.steps import QuickDropout, Training
from project import run

LABEL = ["polarization"]
LORA = Adapter(r=4, lora_alpha=8, lora_dropout=0.0, target_modules=["q_proj", "v_proj"])


def recipe_for(model, **changes):
    settings = {
        "epochs": 1,
        "learning_rate": 2e-3,
        "batch_size": 16,
        "accumulation": 1,
        "warmup": 0.0,
        "weight_decay": 0.0,
        "freeze_embeddings": "adapter" in changes,
        "max_length": 64,
        "eval_batch_size": 32,
        "eval_steps": "epoch",
        "keep": "last",
        "patience": "never",
    }
    return Recipe(model=model, **settings | changes)


def trained(recipe, posts, validation=None, labels=LABEL):
    set_seed(0)
    classifier = start_classifier(recipe, labels, posts["text"])
    return classifier, fit(
        classifier, posts, posts if validation is None else validation, recipe, 0
    )


def test_an_encoder_learns_and_the_same_seed_gives_the_same_curve(tiny_encoder, sample):
    first, second = (trained(recipe_for(tiny_encoder, epochs=8), sample)[1] for _ in range(2))
    assert first == second
    assert [point.epoch for point in first.curve] == [*range(1, 9)]
    assert first.kept.validation_macro_f1 > 0.9


def test_training_stops_early_and_returns_to_the_best_checkpoint(tiny_llama, sample):
    # The better it learns the training labels, the worse it does on their opposites.
    opposite = sample.assign(polarization=1 - sample["polarization"])
    recipe = recipe_for(tiny_llama, epochs=30, keep="best", patience=3)
    classifier, history = trained(recipe, sample, opposite)
    assert history.curve[-4] == history.kept
    assert history.kept.validation_macro_f1 > history.curve[-1].validation_macro_f1
    predicted = classifier.predict_logits(sample["text"], 32) >= 0
    assert macro_f1(opposite[LABEL], predicted.numpy()) == history.kept.validation_macro_f1


def test_adapters_on_nf4_weights_still_learn_after_an_evaluation(tiny_llama, sample):
    recipe = recipe_for(tiny_llama, adapter=LORA)
    classifier = start_classifier(recipe, LABEL, [])
    weight = classifier.body.layers[0].mlp.up_proj.weight
    if weight.is_cpu:
        assert max(len(block.unique()) for block in weight.view(-1, 64)) <= 16
    else:
        assert (weight.quant_type, weight.quant_state.nested) == ("nf4", True)
    adapters = [w for name, w in classifier.model.named_parameters() if "lora_B" in name]
    assert len(adapters) == 4 and not any(weight.any() for weight in adapters)
    classifier.predict_logits(sample["text"][:8], 8)
    next(Training(classifier, sample["text"], sample[LABEL], recipe, 0).steps())
    assert all(weight.any() for weight in adapters)


def test_accumulated_batches_make_the_same_step_as_one_large_batch(tiny_llama, sample):
    def losses(**batching):
        recipe = recipe_for(tiny_llama, epochs=3, learning_rate=1e-4, **batching)
        return [point.train_loss for point in trained(recipe, sample.head(14))[1].curve]

    assert losses(batch_size=4, accumulation=4) == pytest.approx(losses(batch_size=16), abs=0.01)


def test_frozen_embeddings_stay_as_they_were(tiny_encoder, sample):
    recipe = recipe_for(tiny_encoder, freeze_embeddings=True)
    before, after = start_classifier(recipe, LABEL, []), trained(recipe, sample)[0]
    assert torch.equal(*(c.model.get_input_embeddings().weight for c in (before, after)))


@pytest.mark.parametrize("model", ["tiny_encoder", "tiny_bertweet"])
def test_blind_is_one_known_token(model, request):
    classifier = start_classifier(recipe_for(request.getfixturevalue(model)), LABEL, ["[BLIND]"])
    plain, masked = classifier.encode(["the the", "the [BLIND] the"])
    assert masked == [*plain[:2], len(classifier.tokenizer) - 1, *plain[2:]]
    assert classifier.logits(classifier.batch([masked])).isfinite().all()


def test_bertweet_splits_punctuation_as_in_pretraining_and_cuts_a_long_post(tiny_bertweet):
    classifier = start_classifier(recipe_for(tiny_bertweet, max_length=128), LABEL, ["[BLIND]"])
    tokens = classifier.tokenizer.tokenize("the, [BLIND] the's a")
    assert tokens == ["the", ",", "[BLIND]", "the", "'@@", "s", "a"]
    (long,) = classifier.encode(["a " * 500])
    assert len(long) == 128
    assert classifier.logits(classifier.batch([long])).isfinite().all()


@pytest.mark.parametrize(("native", "dtype"), [(True, torch.bfloat16), (False, torch.float16)])
def test_a_gpu_without_bf16_gets_fp16(monkeypatch, native, dtype):
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation: native or including_emulation
    )
    assert compute_dtype(torch.device("cuda")) == dtype


def test_in_fp16_small_gradients_survive(monkeypatch, tiny_encoder, sample):
    monkeypatch.setattr("polarlens.transformer.classifier.compute_dtype", lambda _: torch.float16)
    recipe, posts = recipe_for(tiny_encoder), sample.head(16)
    classifier = start_classifier(recipe, LABEL, [])
    # Unscaled, the gradients of so small a loss are below the least that fp16 holds.
    training = Training(classifier, posts["text"], posts[LABEL], recipe, 0, importance=1e-7)
    before = training.weights()["classifier.weight"]
    next(training.steps())
    assert not torch.equal(before, training.weights()["classifier.weight"])


def test_updates_too_small_for_bf16_add_up(monkeypatch, tiny_encoder, sample):
    def moved(dtype):
        monkeypatch.setattr("polarlens.transformer.classifier.compute_dtype", lambda _: dtype)
        recipe, posts = recipe_for(tiny_encoder, epochs=40, learning_rate=1e-4), sample.head(8)
        set_seed(0)
        classifier = start_classifier(recipe, LABEL, [])
        training = Training(classifier, posts["text"], posts[LABEL], recipe, 0)
        name = "bert.pooler.dense.weight"
        before = training.weights()[name].float()
        list(training.steps())
        # At this size, bf16's steps are five times the learning rate or more.
        return (training.weights()[name] - before)[before.abs() > 0.07].abs().mean().item()

    assert moved(torch.bfloat16) == pytest.approx(moved(torch.float32), rel=0.2)


@pytest.mark.parametrize("dropout", [torch.nn.Dropout(0.1), partial(functional.dropout, p=0.1)])
def test_dropout_keeps_its_rate_its_mean_and_torchs_seed(dropout):
    states, draws = torch.ones(301, 333), []
    for seed, mode in (0, QuickDropout), (0, QuickDropout), (1, QuickDropout), (0, nullcontext):
        torch.manual_seed(seed)
        with mode():
            draws.append(dropout(states))
    assert [draws[0].equal(draw) for draw in draws[1:]] == [True, False, False]
    assert [(draws[0] == 0).float().mean(), draws[0].mean()] == pytest.approx([0.1, 1], abs=0.004)
    with QuickDropout():
        assert torch.nn.Dropout(0.1).eval()(states).equal(states)


def test_the_head_alone_takes_its_boost(monkeypatch, tiny_encoder, sample):
    monkeypatch.setattr("polarlens.transformer.classifier.compute_dtype", lambda _: torch.float32)
    recipe = recipe_for(tiny_encoder, learning_rate=1e-4, head_boost=10.0)
    training = Training(
        start_classifier(recipe, LABEL, []), sample["text"], sample[LABEL], recipe, 0
    )
    before = training.weights()
    next(training.steps())
    moved = {name: (w - before[name]).abs().max() for name, w in training.weights().items()}
    assert moved.pop("classifier.weight") == pytest.approx(1e-3, rel=0.05)
    assert moved["bert.pooler.dense.weight"] == pytest.approx(1e-4, rel=0.05)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
@pytest.mark.parametrize("bf16", [True, False])
def test_on_cuda_encoders_and_adapters_learn(monkeypatch, tiny_encoder, tiny_llama, sample, bf16):
    if not bf16:
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)
    for recipe in (
        recipe_for(tiny_encoder, epochs=8),
        recipe_for(tiny_llama, epochs=8, adapter=LORA, learning_rate=1e-2),
    ):
        classifier, history = trained(recipe, sample)
        assert classifier.model.device.type == "cuda" and history.kept.validation_macro_f1 > 0.8


@pytest.mark.parametrize("model", ["tiny_encoder", "tiny_llama"])
@pytest.mark.parametrize("quantize", [True, False])
def test_any_model_learns_all_labels_through_an_adapter(request, tmp_path, sample, model, quantize):
    adapter = {"r": 4, "quantize": quantize}
    recipe = recipe_for(request.getfixturevalue(model), adapter=adapter, top_layers=1, epochs=2)
    classifier, history = trained(recipe, sample, labels=LABELS)
    free = [name for name, weight in classifier.body.named_parameters() if weight.requires_grad]
    assert free and all("lora_" in name and ".0." not in name for name in free)
    assert history.curve[1].train_loss < history.curve[0].train_loss
    expected = classifier.predict_logits(sample["text"]).numpy()
    save_classifier(classifier, tmp_path)
    assert (tmp_path / "adapter_config.json").exists() == quantize
    assert Predictor(tmp_path).logits(sample["text"]) == pytest.approx(expected, abs=0.15)


RELOAD = """
import json, sys
from pathlib import Path
from polarlens.transformer.classifier import load_classifier
for folder in Path().iterdir():
    logits = load_classifier(folder).predict_logits(sys.argv[1:], 4)
    (folder / "reloaded.json").write_text(json.dumps(logits.sigmoid().tolist()))
"""


@pytest.mark.slow
def test_every_kind_of_model_reloads_in_a_new_process(
    tmp_path, sample, tiny_encoder, tiny_bertweet, tiny_llama
):
    masked = sample.assign(text=sample["text"].str.replace(" are ", " [BLIND] ")).head(64)
    texts, expected = ["the [BLIND] thing, isn't it?", *masked["text"].head(6)], {}
    for name, recipe, labels in [
        ("encoder", recipe_for(tiny_encoder), LABEL),
        ("bertweet", recipe_for(tiny_bertweet), TYPES),
        ("lora", recipe_for(tiny_llama, adapter=LORA), LABEL),
    ]:
        classifier, _ = trained(recipe, masked, labels=labels)
        expected[name] = classifier.predict_logits(texts, 4).sigmoid().tolist()
        save_classifier(classifier, tmp_path / name)
    run(tmp_path, sys.executable, "-c", RELOAD, *texts)
    for name, probabilities in expected.items():
        reloaded = json.loads((tmp_path / name / "reloaded.json").read_text())
        # In fp32, where a tensor lies in memory can move the last bit of a sum.
        assert np.array(reloaded) == pytest.approx(np.array(probabilities), abs=1e-6), name


def test_a_decoders_score_does_not_depend_on_padding(tiny_llama, sample):
    classifier = start_classifier(recipe_for(tiny_llama, adapter=LORA), LABEL, [])
    alone, padded = (classifier.predict_logits(sample["text"][:12], size) for size in (1, 12))
    assert alone.std() > 0.2
    torch.testing.assert_close(alone, padded, atol=0.05, rtol=0)


def test_a_folder_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "classifier.json").write_text('{"format_version": 99}')
    with pytest.raises(PolarlensError, match="newer polarlens"):
        load_classifier(tmp_path)


def test_a_recipe_that_does_not_fit_its_model_is_refused(tiny_bertweet, tiny_llama):
    with pytest.raises(PolarlensError, match="at most 128 tokens"):
        start_classifier(recipe_for(tiny_bertweet, max_length=256), LABEL, [])
    misspelt = LORA.model_copy(update={"target_modules": ["q_proj", "v_prog"]})
    with pytest.raises(PolarlensError, match="has no v_prog"):
        start_classifier(recipe_for(tiny_llama, adapter=misspelt), LABEL, [])


def test_a_diverging_loss_is_a_failure(tiny_encoder, sample):
    with pytest.raises(PolarlensError, match="lower its learning_rate"):
        trained(recipe_for(tiny_encoder, learning_rate=1e30), sample)


@given(st.lists(st.integers(1, 50), max_size=300), st.integers(1, 9))
def test_an_epoch_holds_every_post_once(lengths, size):
    batches = epoch_batches(lengths, size, Random(0))
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


def test_batches_need_little_padding():
    lengths = Random(0).choices(range(5, 60), k=2000)
    batches = epoch_batches(lengths, 16, Random(0))
    assert sum(len(b) * max(lengths[row] for row in b) for b in batches) < 1.1 * sum(lengths)


def test_a_share_takes_the_first_posts_of_each_class_and_all_real_ones(sample):
    synthetic = pd.DataFrame(
        {"id": list("abcdef"), "text": "x", "polarization": [0, 0, 0, 0, 1, 1], "origin": "llm"}
    )
    for share, taken in {0: "", 0.5: "abe", 1: "abcdef"}.items():
        assert mix_posts(sample, synthetic, share)["id"].tolist() == [*sample["id"], *taken]
