"""Run a target for each value of a parameter and several seeds, and write a table and a plot."""

import argparse
import json
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from polarlens.environment import set_library_defaults
from polarlens.errors import PolarlensError
from polarlens.params import flatten, is_within
from polarlens.pipeline.comparing.checkout import open_checkout
from polarlens.pipeline.comparing.differences import Arm
from polarlens.pipeline.comparing.revisions import read_revisions
from polarlens.pipeline.graph import upstream
from sweep_page import Page, write_page
from sweep_runs import MACHINE, Run, Snapshot, experiment_name, snapshot, trailer

SEED_KEYS = ("training.seed", "detector.seeds")


class Setting(NamedTuple):
    """One arm of a sweep: a stage that scores a model, and changes as for `dvc exp run -S`."""

    target: str
    changes: Sequence[str] = ()


class Plan(NamedTuple):
    model: str
    runs: list[Run]
    seeds: list[str]
    reads: list[object]  # the command and parameters of each stage that shapes the model


def sweep(page: Page, settings: Mapping[str, Setting], seeds: int, jobs: int) -> None:
    """Run each arm with each seed, unless that has been done, and write the page."""
    set_library_defaults()
    try:
        with open_checkout() as repo:
            os.chdir(repo.root_dir)
            with snapshot(repo) as copy:
                plans = {
                    arm: plan(copy, f"{page.path.stem}-{arm}", setting, seeds)
                    for arm, setting in settings.items()
                }
                _refuse_equal_arms(plans)
                done = copy.complete([run for each in plans.values() for run in each.runs], jobs)
            with read_revisions(repo, {e.name: e.commit for e in done.values()}) as revisions:
                by_key = dict(zip(done, revisions, strict=True))
                arms = {
                    arm: Arm(arm, each.model, [by_key[run.key] for run in each.runs])
                    for arm, each in plans.items()
                }
                machines = {trailer(each.commit, MACHINE) for each in done.values()}
                used = dict.fromkeys(seed for each in plans.values() for seed in each.seeds)
                write_page(page, arms, list(used), sorted(machines))
    except (PolarlensError, OSError) as error:
        sys.exit(f"sweep: {error}")
    except KeyboardInterrupt:
        sys.exit("sweep: interrupted. The same command goes on from there.")


def plan(copy: Snapshot, label: str, setting: Setting, seeds: int) -> Plan:
    """Check one arm, and list its run for each seed."""
    resolved, stages = copy.pipeline(setting.changes)
    models = {name: model for name, stage in stages.items() if (model := stage.scored_model)}
    if setting.target not in models:
        raise PolarlensError(f"{setting.target} scores no model; these do: {', '.join(models)}")
    before = [stages[name] for name in upstream(stages, stages[setting.target].outputs)]
    read = [key for stage in before for key in stage.keys]
    values = flatten(resolved)
    first = {key: values[key] for key in SEED_KEYS if any(is_within(key, part) for part in read)}
    runs, shown = [], []
    for number in range(seeds):
        chosen = {key: nth_seed(seed, number) for key, seed in first.items()}
        texts = {key: json.dumps(seed, separators=(",", ":")) for key, seed in chosen.items()}
        shown.append(" ".join(texts.values()))
        changes = [*setting.changes, *map("=".join, texts.items())]
        key = copy.key(setting.target, values | chosen)
        runs.append(
            Run(experiment_name(f"{label}-s{shown[-1]}", key), setting.target, changes, key)
        )
    reads: list[object] = [(stage.command, stage.parameters(resolved)) for stage in before]
    return Plan(models[setting.target], runs, shown, reads)


def nth_seed(first: Any, number: int) -> Any:
    """Count on from a seed, or from a list of them. No two of the lists share a seed."""
    if isinstance(first, list):
        return [seed + number * (max(first) - min(first) + 1) for seed in first]
    return first + number


def _refuse_equal_arms(plans: Mapping[str, Plan]) -> None:
    for name, each in plans.items():
        if (twin := next(n for n, other in plans.items() if other.reads == each.reads)) != name:
            raise PolarlensError(
                f"the arms {twin} and {name} would give the same {each.model}: "
                "no parameter that its stages read differs between them"
            )


def count(text: str) -> int:
    """Read an argument that is a number of seeds or jobs."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--param", default="", help="a dotted key of params.yaml")
    parser.add_argument("--values", default=[], type=shlex.split, help="with spaces between them")
    parser.add_argument("--target", default="", help="the stage that scores the model")
    parser.add_argument("--baseline", default="", help="another such stage, to compare with")
    parser.add_argument("--seeds", default=3, type=count)
    parser.add_argument("--jobs", default=1, type=count)
    parser.add_argument("--out", default="", help="by default results/KEY-sweep.md")
    given = parser.parse_args()
    if not (given.param and given.values and given.target):
        sys.exit(
            "sweep: give a parameter, its values and a target, as in\n  make sweep "
            'PARAM=augment.cap VALUES="50 100 200" TARGET=evaluate_study@augmented-subtask1'
        )

    short = given.param.rpartition(".")[2]
    path = Path(given.out or f"results/{short}-sweep.md").absolute()
    if path.suffix != ".md":
        sys.exit("sweep: OUT must end in .md")
    settings = {}
    if given.baseline:
        settings[given.baseline.removeprefix("evaluate_").removeprefix("study@")] = Setting(
            given.baseline
        )
    settings |= {value: Setting(given.target, [f"{given.param}={value}"]) for value in given.values}
    first, *others = settings
    if not others:
        sys.exit("sweep: give two different VALUES or more, or a BASELINE")
    named = vars(given) | {"values": shlex.join(given.values)}
    words = [f"{name.upper()}={shlex.quote(str(v))}" for name, v in named.items() if v]
    page = Page(
        path,
        f"A sweep of {given.param}",
        given.param,
        [(arm, first) for arm in others],
        f"make sweep {' '.join(words)}",
    )
    sweep(page, settings, given.seeds, given.jobs)


if __name__ == "__main__":
    main()
