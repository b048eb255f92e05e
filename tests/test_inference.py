"""The quick ways to score, against transformers' own; and the student."""

import json
import platform
import shutil
import sys
from random import Random

import numpy as np
import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

import tiny_models
from polarlens.detector.settings import Student
from polarlens.detector.standalone import Defaults
from polarlens.detector.training import TEMPERATURE, distil, fine_tune, remixes, start_encoder
from polarlens.files import read_json, read_table
from polarlens.transformer.classifier import Classifier, load_classifier, save_classifier
from polarlens.transformer.inference.bert import In8Bits
from polarlens.transformer.inference.graph import Graph
from polarlens.transformer.inference.in_torch import InTorch
from polarlens.transformer.inference.predictor import Predictor
from project import PROJECT, run
from test_detector import planned

LABELS = ["a", "b", "c"]


@pytest.fixture(scope="module")
def texts(sample):
    return [*sample["text"].head(40), *(" ".join(sample["text"].head(n)) for n in (4, 7, 30))]


def saved(folder, tiny_encoder, kind, dtype=torch.float32, **sizes):
    """A classifier in which every weight matters, and transformers' own model of it."""
    tokenizer = hf.AutoTokenizer.from_pretrained(tiny_encoder)
    # RoBERTa and MPNet pad with the id 1, so that no word may have it.
    tokenizer.pad_token = "[UNK]"
    settings = {"vocab_size": len(tokenizer), "num_attention_heads": 2, "pad_token_id": 1}
    config = hf.AutoConfig.for_model(kind, num_labels=3, **settings | tiny_models.SIZE | sizes)
    torch.manual_seed(0)
    model = hf.AutoModelForSequenceClassification.from_config(config).eval()
    for name, weight in model.named_parameters():
        weight.data += torch.randn_like(weight) * (1 if "relative" in name else 0.1)
    save_classifier(Classifier(model.to(dtype), tokenizer, LABELS, 128), folder)
    return Classifier(model.float(), tokenizer, LABELS, 128)


def in_8_bits(folder):
    return on(folder, In8Bits(folder, read_json(folder / "config.json")))


def in_torch(folder):
    return on(folder, InTorch(folder))


def on(folder, backend):
    predictor = Predictor(folder)
    predictor._backend = backend
    return predictor


@pytest.mark.parametrize("backend", [in_8_bits, in_torch])
@pytest.mark.parametrize(
    ("kind", "dtype"),
    [
        ("bert", torch.float32),
        ("mpnet", torch.bfloat16),
        ("roberta", torch.float16),
        ("xlm-roberta", torch.bfloat16),
    ],
)
def test_it_scores_as_transformers_does_whatever_the_neighbours(
    tmp_path, tiny_encoder, texts, backend, kind, dtype
):
    model = saved(tmp_path, tiny_encoder, kind, dtype)
    texts = [" ".join(w for w in model.tokenizer.tokenize(t) if w != "[UNK]") for t in texts]
    expected, quick = model.predict_logits(texts, 1).numpy(), backend(tmp_path)
    together = quick.logits(texts)
    error, spread = np.abs(together - expected), expected.std(axis=0).mean()
    assert error.mean() < 0.1 * spread and error.max() < 0.35 * spread
    assert np.vstack([quick.logits([t]) for t in texts]) == pytest.approx(together, abs=1e-5)
    assert quick.tokens.overflows(texts[-1]) and not quick.tokens.overflows(texts[0])


def test_the_first_bert_files_names_for_weights_are_known(tmp_path, tiny_encoder, texts):
    saved(tmp_path, tiny_encoder, "bert")
    expected, path = in_8_bits(tmp_path).logits(texts), tmp_path / "model.safetensors"
    renamed = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): weight.clone()
        for name, weight in load_file(path).items()
    }
    save_file(renamed, path)
    assert np.array_equal(in_8_bits(tmp_path).logits(texts), expected)


def test_a_huge_value_does_not_use_up_the_8_bits():
    random = np.random.default_rng(0)
    states, weight = (random.normal(size=(rows, 128)).astype(np.float32) for rows in (20, 50))
    states[:, 5], weight[:, 5] = 100, 0
    graph = Graph("states")
    (product,) = graph.session(graph.product("states", weight)).run(None, {"states": states})
    # Rounding in steps of 100 / 127 would leave an error of 2.5.
    assert (product - states @ weight.T).std() < 1.5


# Prints a product of the largest 8-bit values, whose true value is 64, and a model's logits.
IN_8_BITS = """
import json, os, sys
from pathlib import Path
import numpy as np
from polarlens.transformer.inference.graph import Graph
from polarlens.transformer.inference.predictor import Predictor

os.environ["POLARLENS_DEVICE"] = "cpu"
spike = np.zeros((1, 64), np.float32)
spike[0, ::32] = 32**0.5  # the rotation turns it into ones
graph = Graph("states")
(product,) = graph.session(graph.product("states", spike)).run(None, {"states": spike})
folder, texts = Path(sys.argv[1]), sys.argv[2:]
model = Predictor(folder)
print(json.dumps([product.item(), model.logits(texts).tolist()]))
"""


@pytest.fixture(scope="module")
def fine_tuned(tmp_path_factory, sample):
    """A real pretrained encoder, fine-tuned, with some posts and their logits in fp32."""
    tuning = (
        Defaults.load()
        .detector.encoders["english_small"]
        .model_copy(
            update={
                "batch_size": 8,
                "epochs": 3,
                "adapter": None,
                "learning_rate": 1e-4,
                "head_boost": 30.0,
            }
        )
    )
    encoder = start_encoder(posts := sample.assign(weight=1.0), ["polarization"], tuning, 0)
    fine_tune(encoder, posts, tuning, 0)
    save_classifier(encoder, folder := tmp_path_factory.mktemp("fine_tuned"))
    encoder.model.float()
    texts = read_table(PROJECT / "data/sample/test/eng.csv")["text"].head(12).tolist()
    return folder, texts, encoder.predict_logits(texts).numpy()


@pytest.mark.slow
@pytest.mark.parametrize(
    "emulator", [[], ["qemu-x86_64", "-cpu", "Haswell"]], ids=["native", "avx2"]
)
def test_8_bits_keep_a_real_encoders_scores_with_or_without_vnni(fine_tuned, tmp_path, emulator):
    if emulator and not (platform.machine() == "x86_64" and shutil.which(emulator[0])):
        pytest.skip("needs QEMU's user-mode emulator")
    folder, texts, exact = fine_tuned
    output = run(tmp_path, *emulator, sys.executable, "-c", IN_8_BITS, folder, *texts)
    product, logits = json.loads(output.splitlines()[-1])
    assert product == pytest.approx(64, abs=0.01)
    assert exact.std() > 1 and np.abs(logits - exact).max() < 0.007 * exact.std()


def test_an_unusual_activation_is_left_to_transformers(tmp_path, tiny_encoder, texts):
    saved(tmp_path, tiny_encoder, "bert", hidden_act="tanh")
    assert np.array_equal(Predictor(tmp_path).logits(texts), in_torch(tmp_path).logits(texts))


def test_a_shallower_student_learns_its_teachers_scores(
    tmp_path, detector_folder, tiny_encoder, sample
):
    plan = planned(tiny_encoder)
    plan = plan.model_copy(update={"encoders": {"english": plan.student}, "seeds": [42]})
    teachers, texts = detector_folder / "encoders", sample["text"].tolist()
    teacher = Predictor(teachers / "english-42")
    settings = Student(start={}, layers=1, epochs=4, remixes=600, outside_posts=0)
    save_classifier(distil(teachers, texts[20:], plan, settings), tmp_path / "student")
    assert len(load_classifier(tmp_path / "student").body.encoder.layer) == 1
    taught, learnt = teacher.logits(texts[:20]), Predictor(tmp_path / "student").logits(texts[:20])
    # Polarization; the other labels are taught only where it is likely.
    assert (TEMPERATURE * learnt - taught)[:, 0].var() < 0.25 * taught[:, 0].var()


@given(st.lists(st.from_regex(r"[ab中]{1,4}( [ab]{1,4}){0,3}", fullmatch=True), min_size=1))
def test_a_remix_is_never_empty_and_holds_nothing_new(texts):
    made = remixes(texts, 10, Random(0))
    assert len(made) == 10 and all(made) and set("".join(made)) <= {*"".join(texts), "."}
