import re

import pytest

from polarlens import params
from polarlens.errors import PolarlensError
from polarlens.files import write_text
from polarlens.params import flatten
from polarlens.pipeline.stages import setup
from project import REMOVE, commit, run, set_params


@pytest.mark.parametrize("profile", ["small", "base", "paper", "demo"])
def test_every_profile_is_valid(workspace, profile):
    set_params(workspace, {"profile": profile})
    setup.check()
    assert (workspace / "fingerprints/training.train").exists()


def test_a_given_value_wins_over_the_profiles(workspace):
    assert params.read("lexicon.min_count", int) == 10
    set_params(workspace, {"lexicon.min_count": 3, "training.study.freeze_embeddings": False})
    assert params.read("lexicon.min_count", int) == 3
    assert params.read("training.study.freeze_embeddings", bool) is False


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("profile", "smal"),
        ("augmnet", {"cap": 1}),
        ("augment.cpa", 200),
        ("augment.cap", 0),
        ("augment.cap", 2.5),
        ("augment.cap", True),
        ("augment.cap", REMOVE),
        ("augment.source", "../elsewhere.csv"),
        ("judge.threshold", 70),
        ("judge.eng.kind", "rubrik"),
        ("generator.server", "vlm"),
        ("llm.servers.ollama", {"concurrency": 2}),
        ("llm.servers.ollama", {"url": "localhost:11434"}),
        ("lexicon.threshold", float("nan")),
        ("mask.rate", "85%"),
        ("languages", ["eng", "hau", "english"]),
        ("languages", []),
        ("study.language", "deu"),
        ("study.subtasks", {"subtask4": "swaps"}),
        ("study.subtasks", {"subtask2": "cap"}),
        ("study.methods", {"masked": {}}),
        ("study.methods.unwritten", {}),
        ("ajt.languages", "eng"),
        ("ajt.languages", ["eng"]),
        ("ajt.languages", ["eng", "hau", "hau"]),
        ("judge.treshold", 0.5),
        ("judge.english", {"kind": "none", "model": None, "temperature": None}),
        ("judge.eng.prompt", "Is $post $label?"),
        ("judge.eng.prompt", "Is it polarized?"),
        ("augment.prompts.cap.neutral_rewrite", "missing.txt"),
        ("augment.prompts.cap.neutral_rewrite", "../../params.yaml"),
        ("augment.prompts.swaps.preserving_swap", "Rewrite $post without $trem"),
        ("synthesize.eng.prompts.mimicry", "Write one for 5 $"),
        ("synthesize.eng.prompts.mimicry", "[system]\nWrite like $examples"),
        ("detector.remedy", "pray"),
        ("detector.train_with", ["ita"]),
        ("training.lora.adapter.rank", 8),
        ("training.study.learning_rate", -1.0),
        ("training.study.patience", 0),
        ("members.hau_df1.recipe", "large"),
        ("members.hau_df1.share", 1.5),
        ("ensemble.eng.weights.eng_lora_500", REMOVE),
        ("ensemble.eng.weights.hau_df1", 0.1),
        ("ensemble.hau.weights", "validation"),
        ("synthesize.eng.source", "ajt-release"),
        ("profiles.paper.training.study.epoch", 3),
    ],
)
def test_a_bad_parameter_is_named(workspace, key, value):
    set_params(workspace, {key: value})
    with pytest.raises(PolarlensError, match=re.escape(key)):
        setup.check()


@pytest.mark.parametrize(
    ("language", "fault"),
    [
        ("ita", "study.subtasks.subtask3: ita has no labels for it"),
        ("mine", "study.subtasks.subtask2: mine has no labels for it"),
        ("mine", "language_names.mine: prompts must name its language"),
    ],
)
def test_what_a_studys_language_lacks_is_named(workspace, language, fault):
    write_text("text,polarization\nA post,0\n", "data/corpora/mine.csv")
    set_params(workspace, {"languages": ["eng", "hau", language], "study.language": language})
    with pytest.raises(PolarlensError, match=fault):
        setup.check()


def test_a_prompts_file_counts_by_its_text_and_only_under_its_own_key(workspace):
    before = flatten(params.resolved())
    write_text("Is $post polarized?", "src/prompts/mine.txt")
    set_params(workspace, {"judge.eng.prompt": "mine.txt"})
    assert flatten(params.resolved()) == before | {"judge.eng.prompt": "Is $post polarized?"}


def test_a_further_language_takes_the_keys_that_it_lacks_from_the_default(workspace):
    set_params(workspace, {"ajt.languages": ["deu"], "synthesize.deu": {"mimicry": 7}})
    resolved = params.resolved()
    assert resolved["synthesize"]["deu"] == resolved["synthesize"]["default"] | {"mimicry": 7}
    assert resolved["judge"]["deu"]["kind"] == "classifier"


@pytest.mark.parametrize(
    "server",
    [
        {"url": "https://me:Secret-1@llm.example/v1"},
        {"url": "https://llm.example/v1?key=Secret-1"},
        {"url": "https://llm.example/v1", "key_variable": "Secret-1"},
        {"url": "https://llm.example/v1", "key": "Secret-1"},
        {"command": ["vllm", "serve", "--api-key", "Secret-1"]},
    ],
)
def test_a_key_in_the_parameters_is_refused_and_not_repeated(workspace, server):
    set_params(workspace, {"llm.servers.mine": server})
    with pytest.raises(PolarlensError, match=r"llm\.servers\.mine") as failure:
        setup.check()
    assert "Secret-1" not in str(failure.value)


@pytest.mark.parametrize(
    ("changes", "notes"),
    [
        ({"judge.eng.temperature": 0.5}, ["judge.eng.temperature: the kind is yes_no"]),
        ({"judge.hau.model": "some/llm"}, ["judge.hau.model: the kind is classifier"]),
        (
            {"augment.source": "mine.csv", "augment.sampling.top_p": 0.5},
            ["augment.sampling.top_p: the source is mine.csv"],
        ),
        (
            {"lexicon.min_count": 3, "profiles.small.lexicon.min_count": 5},
            ["profiles.small.lexicon.min_count: lexicon.min_count wins over it"],
        ),
        ({"judge.hau.prompt": "Rate $post"}, ["judge.hau.prompt: the kind is classifier"]),
        ({"profiles.small.detector.encoders.english.adapter.r": 8}, []),
        ({"detector.encoders.english_small.adapter.r": 8}, []),
        ({"profile": "demo", "generator.seed": 1}, ["generator.seed: no source is llm"]),
        ({"profile": "demo", "augment.cap": 200, "lexicon.min_count": 3}, []),
    ],
)
def test_only_a_changed_parameter_without_effect_is_pointed_out(workspace, capsys, changes, notes):
    run(workspace, "git", "init")
    commit(workspace)
    set_params(workspace, changes)
    setup.check()
    assert re.findall("No effect with these settings: (.*)", capsys.readouterr().out) == notes


AJT_ENCODER = {
    "epochs": 10,
    "learning_rate": 2e-5,
    "batch_size": 16,
    "eval_batch_size": 32,
    "max_length": 128,
    "weight_decay": 0.01,
    "warmup": 0.06,
    "keep": "best",
    "freeze_embeddings": False,
}
IN_THE_PAPERS = {
    "split": {"seed": 42, "validation": 0.1, "internal_test": 0.1},
    "lexicon": {"threshold": 0.75, "min_count": 10},
    "mask.rate": 0.85,
    "generator.model": "meta-llama/Llama-3.1-8B-Instruct",
    "augment": {"cap": 100, "swaps": 228},
    "augment.sampling": {"temperature": 0.8, "top_p": 0.9, "max_new_tokens": 128},
    "synthesize": {"eng.sampling.temperature": 0.75, "hau.sampling.temperature": 0.85},
    "judge": {"threshold": 0.7, "counterfactuals.kind": "none"},
    "judge.eng": {"kind": "rubric", "temperature": 0.3},
    # Table 17
    "training.study": {
        "model": "vinai/bertweet-base",
        "max_length": 128,
        "batch_size": 8,
        "eval_batch_size": 8,
        "epochs": 3,
        "eval_steps": "epoch",
        "keep": "last",
        "freeze_embeddings": False,
    },
    # Section 4.3
    "training.eng_encoder": AJT_ENCODER | {"model": "FacebookAI/roberta-base"},
    "training.hau_encoder": AJT_ENCODER | {"model": "Davlan/xlm-roberta-base-finetuned-hausa"},
    "training.hau_unaugmented": AJT_ENCODER | {"model": "Davlan/xlm-roberta-base-finetuned-hausa"},
    "training.lora": {
        "model": "meta-llama/Llama-3.1-8B",
        "adapter": {"r": 16, "lora_alpha": 32, "lora_dropout": 0.05},
        "epochs": 2,
        "learning_rate": 2e-4,
        "batch_size": 4,
        "accumulation": 4,
        "max_length": 256,
        "eval_steps": 80,
        "patience": 4,
        "keep": "best",
    },
    # Table 4
    "ensemble.hau.weights": {"hau_df1": 0.2, "hau_df2": 0.2, "hau_df3": 0.3, "hau_original": 0.3},
    "ensemble.eng.weights": {
        "eng_lora_500": 0.40,
        "eng_lora_850": 0.25,
        "eng_lora_full": 0.10,
        "eng_encoder_300": 0.15,
        "eng_encoder_full": 0.10,
    },
}


def test_the_paper_profile_has_the_papers_values(workspace):
    set_params(workspace, {"profile": "paper"})
    ours, theirs = flatten(params.resolved()), flatten(IN_THE_PAPERS)
    assert {key: ours[key] for key in theirs} == theirs
