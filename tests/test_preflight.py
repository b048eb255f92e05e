import json
import sys

import pytest
import torch
import transformers

from asking import SAMPLING, llm_of
from fake_server import completion, serving
from polarlens.errors import PolarlensError
from polarlens.files import read_json
from polarlens.pipeline.needs import Need
from polarlens.pipeline.preflight import GIB, least_memory, missing
from polarlens.pipeline.stages import setup
from polarlens.synthetic.judges import judge_by_rubric
from polarlens.synthetic.settings import Audit
from project import set_params

LLAMA_8B = transformers.LlamaConfig(
    vocab_size=128256, intermediate_size=14336, num_key_value_heads=8
)


@pytest.fixture
def gpus(monkeypatch):
    """Sets the free memory of each GPU, in GiB."""

    def install(*free):
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
        stand_ins = {
            "_gpus": lambda: list(range(len(free))),
            "_free_memory": lambda gpu: free[gpu] * GIB,
            "best_device": lambda: torch.device("cuda:0" if free else "cpu"),
            "usable_device": torch.device,
        }
        for name, stand_in in stand_ins.items():
            monkeypatch.setattr(f"polarlens.pipeline.preflight.{name}", stand_in)

    return install


def needs(workspace, changes):
    set_params(workspace, changes)
    setup.check()
    return {(n["model"], n["work"], bool(n["server"])) for n in read_json("data/needs.json")}


def test_the_paper_profile_needs_its_models_and_one_server(workspace):
    assert needs(workspace, {"profile": "paper"}) == {
        ("meta-llama/Llama-3.1-8B-Instruct", "writing", True),
        ("meta-llama/Llama-3.1-8B-Instruct", "rating", True),
        ("meta-llama/Llama-3.1-8B", "QLoRA", False),
        ("vinai/bertweet-base", "fine-tuning", False),
        ("Davlan/xlm-roberta-base-finetuned-hausa", "fine-tuning", False),
        *((f"FacebookAI/{n}", "fine-tuning", False) for n in ("roberta-base", "roberta-large")),
        ("FacebookAI/xlm-roberta-large", "fine-tuning", False),
        ("sentence-transformers/all-MiniLM-L6-v2", "LoRA", False),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "fine-tuning", False),
    }


@pytest.mark.parametrize("profile", ["small", "base", "paper", "demo"])
def test_no_profile_sends_a_post_off_the_machine(workspace, profile):
    needs(workspace, {"profile": profile})
    for server in filter(None, (need["server"] for need in read_json("data/needs.json"))):
        assert server["url"] is None and "127.0.0.1" in server["command"]


@pytest.mark.parametrize(("profile", "sent"), [("small", False), ("paper", True)])
def test_other_settings_do_not_repeat_the_checks(workspace, profile, sent):
    needs(workspace, {"profile": profile})
    before = read_json("data/needs.json")
    seeds = dict.fromkeys(["training.seed", "generator.seed", "judge.audit.seed"], 1)
    needs(workspace, {"augment.cap": 7, "training.study.epochs": 9, **seeds})
    assert read_json("data/needs.json") == before
    needs(workspace, {"augment.sampling.temperature": 0.1})
    assert (read_json("data/needs.json") != before) == sent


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
    expected = ["run `make vllm`", "needs a CUDA GPU", "absent: there is no", "variable MY_KEY"]
    assert all(text in fault for text, fault in zip(expected, faults, strict=True))
    assert not (workspace / "data/needs.checked").exists()


def test_llama_8b_trains_on_the_papers_16_gb_card(tmp_path, gpus):
    LLAMA_8B.save_pretrained(tmp_path)
    qlora, lora = (Need(model=str(tmp_path), work=work) for work in ("QLoRA", "LoRA"))
    gpus(15.5)
    assert missing([qlora, lora]) == [f"{tmp_path} needs 16.1 GiB or more; the GPU has 15.5 free"]
    assert "on 2 GPUs, and there are 1" in missing([qlora.model_copy(update={"processes": 2})])[0]
    gpus(4)
    assert missing([qlora])


@pytest.mark.parametrize(
    ("options", "free", "fault"),
    [
        ([], [15.5, 15.5], "the 1 GPU(s) that its server uses have 15.5 free"),
        ([], [22], "ended as it started"),
        (["--tensor-parallel-size", 2], [15.5, 15.5], "ended as it started"),
        (["-tp", 2, "--pipeline_parallel_size=2"], [15.5, 15.5], "needs 4 CUDA GPUs"),
    ],
)
def test_a_server_has_the_gpus_that_its_command_spans(tmp_path, gpus, options, free, fault):
    LLAMA_8B.save_pretrained(tmp_path)
    gpus(*free)
    server = {"command": ["false", *options], "needs_gpu": True}
    (found,) = missing([Need(model=str(tmp_path), work="log-odds", server=server)])
    assert fault in found


def test_memory_follows_the_precision_and_the_layers_that_train(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)

    def per_weight(work, **more):
        need = Need(model="m", work=work, **more)
        return least_memory(LLAMA_8B, need, torch.device("cpu")) / 7.5e9

    assert 4 < per_weight("writing") == per_weight("QLoRA") == per_weight("LoRA") < 5
    assert 5 < per_weight("fine-tuning", layers=4) < 8 < 16 < per_weight("fine-tuning")


def test_a_chosen_device_is_the_one_that_is_checked(tiny_encoder, monkeypatch):
    need = Need(model=tiny_encoder, work="fine-tuning", processes=2)
    monkeypatch.setenv("POLARLENS_DEVICE", "cuda:99")
    assert "cannot compute on cuda:99" in missing([need])[0]
    monkeypatch.setenv("POLARLENS_DEVICE", "cpu")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert not missing([need])


def tried(respond, work="writing", **server):
    sampling = None if work == "log-odds" else SAMPLING
    with serving(respond) as (url, _):
        server |= {"url": url, "retries": 0}
        return missing([Need(model="m", work=work, sampling=sampling, server=server)])


THINKS = {"content": [{"top_logprobs": [{"token": "<think>", "logprob": 0}]}]}


@pytest.mark.parametrize(
    ("work", "answer", "fault"),
    [
        ("writing", (404, {}, "no such model"), "404: no such model"),
        ("writing", (400, {}, "API key not valid"), "the server at"),
        ("writing", completion("", finish_reason="length"), "m used up max_tokens"),
        ("writing", completion('{"post": ""}'), "(empty)"),
        ("writing", completion("A town."), "did not reply in the JSON"),
        ("rating", completion(), "did not reply in the JSON"),
        ("log-odds", completion(), "no logprobs"),
        ("log-odds", completion(logprobs=THINKS), "neither Yes nor No"),
    ],
)
def test_a_server_is_tried_with_the_kind_of_request_that_it_will_get(work, answer, fault):
    (found,) = tried(lambda *_: answer, work)
    assert fault in found and "is refused with" not in found


def test_one_poor_reply_does_not_fail_a_server():
    assert not tried(lambda number, _: completion("A town." if number == 1 else '{"post": "A"}'))


def test_the_parameters_that_a_server_refuses_are_named():
    def respond(_, body):
        fine = "seed" not in body and body.get("temperature", 1) == 1
        return completion() if fine else (400, {}, "invalid argument")

    assert "m is refused with temperature, seed (" in tried(respond)[0]
    assert not tried(respond, request={"seed": None, "temperature": None})


@pytest.mark.parametrize("ignored", [None, "temperature", "top_p", "seed"])
def test_a_parameter_that_a_server_ignores_is_named(ignored, capsys):
    def respond(number, body):
        used = body | {"temperature": 1, "top_p": 1, "seed": number}
        used |= {name: value for name, value in body.items() if name != ignored}
        greedy = used["temperature"] == 0 or used["top_p"] < 0.01
        return completion(json.dumps({"post": "likeliest" if greedy else str(used["seed"])}))

    assert not tried(respond)
    assert capsys.readouterr().out == (
        f"The server of m seems to ignore {ignored}.\n" if ignored else ""
    )


def test_a_rubric_judges_server_is_tried_with_the_judges_own_sampling(workspace, sample):
    needs(workspace, {"profile": "paper"})
    (need,) = (need for need in read_json("data/needs.json") if need["work"] == "rating")
    with serving(lambda *_: completion('{"score": 0.5}')) as (url, requests):
        assert not missing([Need(**need | {"server": {"url": url}})])
        with pytest.raises(PolarlensError, match="near chance"), llm_of("m", url=url) as llm:
            judge_by_rubric(sample, sample, Audit(posts=20, min_auc=0.7, seed=0), llm, 0.3)
    for field in ("temperature", "top_p", "max_tokens", "response_format"):
        assert requests[0][field] == requests[-1][field]


def test_a_server_that_does_not_start_is_reported_with_its_log():
    server = {"command": [sys.executable, "-c", "exit('out of memory')"]}
    assert "out of memory" in missing([Need(model="m", work="log-odds", server=server)])[0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_real_gpu_passes(tiny_encoder):
    assert not missing([Need(model=tiny_encoder, work="fine-tuning")])
