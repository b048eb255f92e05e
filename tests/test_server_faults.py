"""What the client does when a server misbehaves, and what it never sends or stores."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from asking import SAMPLING, TRANSCRIPT, ask, llm_of, writing
from fake_server import completion, serving
from polarlens.errors import PolarlensError
from polarlens.files import read_table, write_table
from polarlens.synthetic.drafts import Draft, write_posts
from polarlens.synthetic.llm.cache import adopt_transcripts, read_transcript, usage
from polarlens.synthetic.llm.chat import payload
from polarlens.synthetic.llm.request import Question, Rating
from project import PROJECT, run, set_params

pytestmark = pytest.mark.usefixtures("workspace")
KEY = "sk-made-up-for-this-test"


def trickle():
    for _ in range(30):
        time.sleep(0.1)
        yield " "


@pytest.mark.parametrize(
    ("respond", "message"),
    [
        (lambda *_: None, "cannot be reached, or broke off"),
        (lambda *_: time.sleep(1), "no reply within 0.3 seconds"),
        (lambda *_: (200, {}, trickle()), "no reply within 0.3 seconds"),
        (lambda *_: (429, {"retry-after": "0.01"}, "slow down"), "answered 429: slow down"),
        (lambda *_: (503, {}, "loading"), "answered 503: loading"),
    ],
)
def test_a_lasting_fault_is_retried_a_bounded_number_of_times(respond, message):
    with serving(respond) as (url, requests), pytest.raises(PolarlensError, match=message):
        ask(
            "m", [writing(seed=n) for n in range(9)], url=url, retries=1, timeout=0.3, concurrency=1
        )
    assert len(requests) == 2


@pytest.mark.parametrize(
    ("answer", "message", "tries"),
    [
        ((400, {}, "API key not valid"), "answered 400: API key not valid", 2),
        ((404, {}, "no such model"), "answered 404: no such model", 1),
        ((500, {}, "out of memory"), "answered 500: out of memory", 4),
        ((200, {}, "<html>Sign in</html>"), "with no completion: <html>Sign in", 4),
    ],
)
def test_a_server_that_rejects_a_harmless_prompt_too_fails_at_once(answer, message, tries):
    asked = [writing(seed=n) for n in range(9)]
    with serving(lambda *_: answer) as (url, sent), pytest.raises(PolarlensError, match=message):
        ask("m", asked, url=url, retries=1, concurrency=1)
    assert len(sent) == tries
    with serving(lambda *_: completion()) as (url, _):
        assert not any(reply.fault for reply in ask("m", asked, url=url))


def rejecting(answer):
    return lambda _, body: answer if "hostile" in str(body["messages"]) else completion()


@pytest.mark.parametrize("status", [400, 413, 500, 200])
def test_a_rejected_prompt_is_unanswered_and_a_rerun_asks_again(status, capsys):
    asked = [writing("hostile"), writing("calm")]
    with serving(rejecting((status, {}, '{"error": "content_filter"}'))) as (url, _):
        assert [reply.fault for reply in ask("m", asked, url=url, retries=0)] == ["rejected", None]
    assert "content_filter" in capsys.readouterr().out
    adopt_transcripts([TRANSCRIPT])
    with serving(lambda *_: completion()) as (url, requests):
        assert [reply.fault for reply in ask("m", asked, url=url)] == [None, None]
    assert len(requests) == 1


def test_a_server_that_takes_no_real_prompt_is_not_sent_them_all():
    hostile = [writing("hostile", seed=n) for n in range(200)]
    with serving(rejecting((400, {}, "too long"))) as (url, requests):
        with pytest.raises(PolarlensError, match=r"40 of 40 requests unanswered \(40 rejected"):
            ask("m", hostile, url=url, concurrency=1)
        assert len(requests) == 80
        # On a rerun, the only new requests are those that were rejected before.
        ask("m", [writing("calm")], url=url)
        assert ask("m", [*hostile[:41], writing("calm")], url=url)[-1].text


@pytest.mark.parametrize(
    "refusal",
    [
        (429, {"retry-after": "1.5"}, ""),
        (429, {}, '[{"error": {"code": 429, "details": [{"retryDelay": "1.5s"}]}}]'),
    ],
)
def test_the_servers_delay_is_honoured(refusal):
    times = []

    def respond(number, _):
        times.append(time.monotonic())
        return refusal if number == 1 else completion()

    with serving(respond) as (url, _):
        assert ask("m", [writing()], url=url)[0].text == "A new post"
    assert times[1] - times[0] >= 1.5


def test_requests_run_side_by_side_and_replies_keep_their_order():
    together = threading.Barrier(4, timeout=10)

    def respond(_, body):
        together.wait()
        time.sleep(0.05 * (4 - body["seed"]))
        return completion(json.dumps({"post": str(body["seed"])}))

    with serving(respond) as (url, _):
        replies = ask("m", [writing(seed=n) for n in range(4)], url=url, concurrency=4, retries=0)
    assert [reply.text for reply in replies] == ["0", "1", "2", "3"]


UNANSWERED = {
    "cut_off": completion('{"post": "Half of a', finish_reason="length"),
    "blocked": completion(message=None, finish_reason="content_filter: PROHIBITED_CONTENT"),
    "refusal": completion(message={"content": None, "refusal": "No."}),
    "malformed": completion("Sure! Here you go"),
}


def drafts(count):
    return [Draft(str(n), "test", {"polarization": 1}, writing(seed=n)) for n in range(count)]


def test_what_is_no_answer_is_counted_and_never_becomes_a_post(sample):
    answers = [completion(), *UNANSWERED.values(), completion('{"post": "I cannot write that."}')]
    with serving(lambda _, body: answers[body["seed"]]) as (url, requests):
        with llm_of("m", max_unanswered=0.9, url=url) as llm:
            posts = write_posts(drafts(6), llm, sample)
        assert posts["dropped"].fillna("kept").tolist() == ["kept", *UNANSWERED, "refusal"]
        assert set(posts["origin"]) == {"test by rerouted-2"}
        assert usage(read_transcript(TRANSCRIPT).values()) == {
            "replies": 6,
            "unanswered": dict.fromkeys(UNANSWERED, 1),
            "models": {"rerouted-2": 6},
            "prompt_tokens": 42,
            "completion_tokens": 48,
        }
        too_many = pytest.raises(PolarlensError, match=r"5 of 6 test requests .* \(2 refusal")
        with too_many, llm_of("m", max_unanswered=0.8, url=url) as llm:
            write_posts(drafts(6), llm, sample)
    assert [request["seed"] for request in requests[6:]] == [4]  # only nonsense is asked again


def test_a_generator_cannot_hide_its_refusals_among_anothers_posts(sample):
    refused = Draft("x", "mimicry", {"polarization": 1}, writing("hostile"))
    failure = pytest.raises(PolarlensError, match=r"1 of 1 mimicry requests unanswered \(1 refusal")
    refusing = serving(rejecting(completion('{"post": "I cannot do that."}')))
    with refusing as (url, _), failure, llm_of("m", url=url) as llm:
        write_posts([*drafts(5), refused], llm, sample)


def test_a_question_needs_logprobs_and_a_rating_a_score_in_range():
    question, rating = Question(writing().messages), Rating(writing().messages, SAMPLING, 0)
    listed = [{"token": "Yes", "logprob": -0.5}, {"token": "Maybe", "logprob": -3.0}]
    answers = [
        completion("Yes", finish_reason="length", logprobs={"content": [{"top_logprobs": listed}]}),
        completion('{"score": 85}'),
        completion("Yes"),
    ]
    with serving(lambda number, _: answers[number - 1]) as (url, _):
        likely, marked = ask("m", [question, rating], url=url, concurrency=1)
        assert (likely.log_odds, likely.fault, marked.fault) == (2.5, None, "malformed")
        with pytest.raises(PolarlensError, match="no logprobs"):
            ask("other", [question], url=url)


def test_a_key_goes_to_its_server_alone_and_into_no_file_or_message(monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-another-service")
    answers = [completion(), completion(), (401, {}, f"The key {KEY} has expired")]
    with serving(lambda number, _: answers[number - 1]) as (url, requests):
        with pytest.raises(PolarlensError, match="set the environment variable MY_KEY"):
            ask("m", [writing()], url=url, key_variable="MY_KEY")
        monkeypatch.setenv("MY_KEY", f"{KEY}\n")
        ask("m", [writing(seed=1)], url=url)
        ask("m", [writing(seed=2)], url=url, key_variable="MY_KEY")
        with pytest.raises(PolarlensError, match=r"401: The key \[key\] has") as failure:
            ask("m", [writing(seed=3)], url=url, key_variable="MY_KEY")
    sent = [request["headers"]["authorization"] for request in requests]
    assert sent == ["Bearer none", f"Bearer {KEY}", f"Bearer {KEY}"]
    stored = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert b"A new post" in stored
    assert KEY not in f"{stored}{capsys.readouterr()}{failure.value}"


def test_posts_for_a_local_server_follow_no_proxy_and_no_redirect(monkeypatch):
    with serving(lambda *_: completion()) as (elsewhere, leaked):
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, elsewhere.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        moved = 307, {"location": f"{elsewhere}/chat/completions"}, ""
        with serving(lambda *_: moved) as (url, _), pytest.raises(PolarlensError, match="307"):
            ask("m", [writing()], url=url)
    assert not leaked


def test_a_servers_own_fields_replace_or_remove_ours_and_are_part_of_the_cache_key():
    with serving(lambda *_: completion()) as (url, requests):
        for overrides in ({}, {"seed": None, "max_tokens": 99}, {}):
            ask("m", [writing()], url=url, request=overrides)
    assert [(r.get("seed"), r["max_tokens"]) for r in requests] == [(0, 6), (None, 99)]


CONTROL_TOKENS = ["<|im_end|>", "<|eot_id|>", "</s>", "<end_of_turn>", "[INST]", "[/INST]"]


@given(st.lists(st.sampled_from([*CONTROL_TOKENS, "<", "[", "|", "a "])))
def test_a_post_stays_text_for_a_servers_chat_template(pieces):
    (sent,) = payload(writing("".join(pieces)), "m", {})["messages"]
    assert not [token for token in CONTROL_TOKENS if token in sent["content"]]
    assert sent["content"].replace(" ", "") == "".join(pieces).replace(" ", "")


@pytest.mark.slow
@pytest.mark.parametrize(
    "stage", [["synthetic.synthesize", "eng"], ["synthetic.judge", "eng", "eng", "eng"]]
)
def test_a_killed_stage_repeats_no_finished_request(workspace, sample, stage):
    truth = dict(zip(sample["text"], sample["polarization"], strict=True))
    write_table(sample, "data/split/eng/train.csv")
    write_table(sample.head(30).assign(dropped=None), "data/synthetic/eng/generated.csv")

    def respond(number, body):
        if number == 10:
            killed.kill()
            return None
        post = body["messages"][-1]["content"].partition("Post: ")[2]
        answer = {"score": truth[post]} if post else {"post": f"Post number {body['seed']}"}
        return completion(json.dumps(answer))

    with serving(respond) as (url, requests):
        changes = {
            "llm.servers.mine": {"url": url, "concurrency": 1},
            "generator.server": "mine",
            "synthesize.eng.hard_negatives": 20,
            "synthesize.eng.mimicry": 0,
            "synthesize.eng.oversample": 0,
            "judge.eng": {"kind": "rubric", "model": "m", "server": "mine", "temperature": 0.3},
            "judge.audit.posts": 20,
        }
        set_params(workspace, changes)
        command = [sys.executable, PROJECT / "src/stage.py", *stage]
        killed = subprocess.Popen(command)
        assert killed.wait() == -9
        assert "9 cached" in run(workspace, *command)
    sent = [(request["seed"], str(request["messages"])) for request in requests]
    assert len(sent) - len(set(sent)) == 1  # the one that was under way
    result = read_table(
        f"data/synthetic/eng/{'judged' if 'judge' in stage[0] else 'generated'}.csv"
    )
    assert result["dropped"].isna().all() and len(result) >= 20
