"""The launcher and the client against a real llama-server with SmolLM2."""

import shutil
import subprocess
import sys
import time
from dataclasses import replace

import httpx2
import psutil
import pytest

import gguf_model
from asking import ask, llm_of, writing
from polarlens import params
from polarlens.errors import PolarlensError
from polarlens.files import read_json, read_table, write_table
from polarlens.pipeline.needs import Need
from polarlens.pipeline.preflight import missing
from polarlens.pipeline.stages import synthetic
from polarlens.synthetic.judges import parse_score
from polarlens.synthetic.llm.launcher import launched
from polarlens.synthetic.llm.request import Message, Question, Rating, Sampling
from polarlens.synthetic.llm.settings import Server
from project import PROJECT, SMALL_LLM, set_params

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama.cpp's llama-server"),
]
GREEDY = Sampling(temperature=0, top_p=1, max_new_tokens=60)


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    return gguf_model.convert(SMALL_LLM, tmp_path_factory.mktemp("gguf") / "smol.gguf")


@pytest.fixture
def server(workspace, monkeypatch):
    """The project's own settings for it."""
    monkeypatch.setenv("LLAMA_ARG_THREADS", "1")
    return params.read("llm.servers.llamacpp", Server).model_dump()


def running(gguf):
    processes = psutil.process_iter(["cmdline", "name"], ad_value=())
    return [p for p in processes if p.info["name"] == "llama-server" and gguf in p.info["cmdline"]]


def test_it_writes_rates_and_answers_as_the_same_model_does_in_process(gguf, server):
    questions = [
        Question((Message("user", f"{question} Answer Yes or No."),))
        for question in ("Is the sun hot?", "Can fish fly to the moon?")
    ]
    capital = writing("What is the capital of France?", sampling=GREEDY)
    short = replace(capital, sampling=GREEDY.model_copy(update={"max_new_tokens": 3}))
    rating = Rating((Message("user", 'Repeat this: {"score": 0.5}'),), GREEDY, 0)
    with llm_of(gguf, **server) as llm:
        written, cut, rated = llm.ask([capital, short, rating])
        (process,) = running(gguf)
        assert {c.laddr.ip for c in process.net_connections()} == {"127.0.0.1"}
        answers = llm.ask(questions)
        assert running(gguf) == [process]
    assert not running(gguf)
    assert written.text and written.fault is None and "smol.gguf" in written.model
    assert (cut.fault, cut.text, cut.completion_tokens) == ("cut_off", "", 3)
    assert parse_score(rated) == 0.5
    in_process = [reply.log_odds for reply in ask(SMALL_LLM, questions)]
    assert [reply.log_odds for reply in answers] == pytest.approx(in_process, abs=0.3)


def test_stages_generate_and_judge_through_it(gguf, server, workspace, sample):
    write_table(sample, "data/split/eng/train.csv")
    changes = {"hard_negatives": 6, "mimicry": 0, "oversample": 0}
    set_params(workspace, {f"synthesize.eng.{key}": value for key, value in changes.items()})
    set_params(workspace, {"generator.model": gguf, "generator.server": "llamacpp"})
    set_params(workspace, {"judge.eng.kind": "classifier", "judge.threshold": 0.0})
    synthetic.synthesize("eng")
    assert not running(gguf)
    synthetic.judge("eng", "eng", "eng")
    synthetic.select("eng")
    assert read_table("data/synthetic/eng/kept.csv")["origin"].str.endswith("smol.gguf").all()
    used = read_json("metrics/synthetic/eng.json")["generator_usage"]
    assert used["replies"] == 6 and used["prompt_tokens"] > used["completion_tokens"] > 30


def test_preflight_starts_it_once_and_finds_nothing_wrong(gguf, server, capsys):
    sampling = Sampling(temperature=0.8, top_p=0.9, max_new_tokens=128)
    kinds = {"writing": sampling, "rating": GREEDY, "log-odds": None}
    needs = [Need(model=gguf, work=work, sampling=s, server=server) for work, s in kinds.items()]
    assert not missing(needs)
    assert capsys.readouterr().out == f"Starting llama-server with {gguf}.\n"
    assert not running(gguf)


def test_a_prompt_that_is_too_long_for_it_is_left_unanswered(gguf, server):
    long, short = ask(gguf, [writing("word " * 5000), writing()], **server)
    assert long.fault == "rejected" and short.completion_tokens


def test_it_attaches_to_a_running_server_which_wants_its_key(gguf, server, monkeypatch):
    with launched(Server(**server), gguf) as (url, key):
        with pytest.raises(PolarlensError, match="answered 401"):
            ask(gguf, [writing()], url=url)
        monkeypatch.setenv("MY_KEY", key)
        assert ask(gguf, [writing()], url=url, key_variable="MY_KEY")[0].completion_tokens
        assert httpx2.get(url.replace("/v1", "/health"), trust_env=False).is_success


def test_a_server_that_dies_is_an_error_with_its_log(gguf, server):
    failure = pytest.raises(PolarlensError, match=r"(?s)cannot be reached.*last lines")
    with failure, llm_of(gguf, **server | {"retries": 1}) as llm:
        llm.ask([writing(seed=1)])
        running(gguf)[0].kill()
        llm.ask([writing(seed=2)])
    assert ask(gguf, [writing(seed=1)], **server | {"command": ["absent"]})[0].completion_tokens


def test_a_server_that_does_not_start_is_an_error_that_says_why(server):
    with pytest.raises(PolarlensError, match=r"(?s)ended as it started.*absent\.gguf"):
        ask("absent.gguf", [writing()], **server)
    with pytest.raises(PolarlensError, match="not healthy within"):
        ask("m", [writing()], command=["sleep", 600], start_timeout=0.5)
    assert not psutil.Process().children()


HOLD = """
import sys, time
from polarlens import params
from polarlens.synthetic.llm.launcher import launched
from polarlens.synthetic.llm.settings import Server
with launched(params.read("llm.servers.llamacpp", Server), sys.argv[1]):
    print("healthy", flush=True)
    time.sleep(600)
"""


def test_the_server_stops_even_when_its_stage_is_killed(gguf, server, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PROJECT / "src"))
    with subprocess.Popen([sys.executable, "-c", HOLD, gguf], stdout=subprocess.PIPE) as stage:
        assert b"healthy\n" in stage.stdout and running(gguf)
        stage.kill()
    deadline = time.monotonic() + 15
    while running(gguf):
        assert time.monotonic() < deadline
        time.sleep(0.1)
