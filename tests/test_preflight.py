import pytest
import torch
import transformers

from fake_server import completion, serving
from polarlens.errors import PolarlensError
from polarlens.files import read_json
from polarlens.pipeline.needs import Need
from polarlens.pipeline.preflight import GIB, least_memory, missing
from polarlens.pipeline.stages import setup
from project import set_params

LLAMA_8B = transformers.LlamaConfig(
    vocab_size=128256, intermediate_size=14336, num_key_value_heads=8
)


@pytest.fixture
def gpus(monkeypatch):
    """Sets the free memory of each GPU, in GiB."""
    return lambda *free: monkeypatch.setattr(
        "polarlens.pipeline.preflight._free_gpu_memory", lambda: [size * GIB for size in free]
    )


def needs(workspace, changes):
    set_params(workspace, changes)
    setup.check()
    return {(n["model"], n["work"], bool(n["server"])) for n in read_json("data/needs.json")}


def test_the_paper_profile_needs_its_models_and_one_server(workspace):
    assert needs(workspace, {"profile": "paper"}) == {
        ("meta-llama/Llama-3.1-8B-Instruct", "writing", True),
        ("meta-llama/Llama-3.1-8B", "QLoRA", False),
        ("vinai/bertweet-base", "fine-tuning", False),
        ("Davlan/xlm-roberta-base-finetuned-hausa", "fine-tuning", False),
        *((f"FacebookAI/{n}", "fine-tuning", False) for n in ("roberta-base", "roberta-large")),
        ("FacebookAI/xlm-roberta-large", "fine-tuning", False),
        ("sentence-transformers/all-MiniLM-L6-v2", "fine-tuning", False),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "fine-tuning", False),
    }


@pytest.mark.parametrize("profile", ["small", "base", "paper", "demo"])
def test_no_profile_sends_a_post_off_the_machine(workspace, profile):
    needs(workspace, {"profile": profile})
    for server in filter(None, (need["server"] for need in read_json("data/needs.json"))):
        assert server["url"] is None and "127.0.0.1" in server["command"]


def test_other_settings_do_not_repeat_the_checks(workspace):
    needs(workspace, {})
    before = read_json("data/needs.json")
    needs(workspace, {"augment.cap": 7, "training.seed": 1, "training.study.epochs": 9})
    assert read_json("data/needs.json") == before


def test_all_that_is_missing_is_named_at_once(workspace, gpus, tiny_encoder, monkeypatch):
    gpus()
    monkeypatch.delenv("MY_KEY", raising=False)
    changes = {
        "profile": "demo",
        "augment.source": "llm",
        "generator": {"model": tiny_encoder, "server": "vllm", "seed": 1},
        "llm.servers.mine": {"url": "http://127.0.0.1:1/v1", "key_variable": "MY_KEY"},
        "judge.eng": {"kind": "yes_no", "model": "m", "server": "mine", "temperature": None},
        "training.lora.model": str(workspace / "absent"),
    }
    needs(workspace, changes)
    with pytest.raises(PolarlensError) as failure:
        setup.preflight()
    faults = str(failure.value).splitlines()[1:]
    expected = ["run `make vllm`", "needs a CUDA GPU", "variable MY_KEY", "absent: there is no"]
    assert all(text in fault for text, fault in zip(expected, faults, strict=True))
    assert not (workspace / "data/needs.checked").exists()


def test_llama_8b_trains_on_the_papers_16_gb_card_and_is_served_on_24(tmp_path, gpus):
    LLAMA_8B.save_pretrained(tmp_path)
    assert least_memory(LLAMA_8B, "writing") > 2 * 8.03e9
    qlora = Need(model=str(tmp_path), work="QLoRA")
    server = {"command": ["sh"], "needs_gpu": True}
    served = Need(model=str(tmp_path), work="writing", server=server)
    gpus(15.5)
    assert missing([qlora, served]) == [f"{tmp_path} needs 16.1 GiB or more; the GPU has 15.5 free"]
    assert "on 2 GPUs, and there are 1" in missing([qlora.model_copy(update={"processes": 2})])[0]
    gpus(22)
    assert not missing([qlora, served])
    gpus(4)
    assert missing([qlora])


def test_a_running_server_is_tried_with_the_kind_of_request_that_it_will_get():
    with serving(lambda *_: completion()) as (url, _):
        assert not missing([Need(model="m", work="writing", server={"url": url})])
        assert "no logprobs" in missing([Need(model="m", work="log-odds", server={"url": url})])[0]
    with serving(lambda *_: (404, {}, "no such model")) as (url, _):
        assert "404: no such" in missing([Need(model="m", work="writing", server={"url": url})])[0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_real_gpu_passes(tiny_encoder):
    assert not missing([Need(model=tiny_encoder, work="fine-tuning")])
