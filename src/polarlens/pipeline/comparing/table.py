"""What `polarlens compare` prints: the arms, the parameters that differ, the scores that moved."""

import json
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import Any

from polarlens.errors import PolarlensError
from polarlens.experiments.results import SAMPLE_WARNING
from polarlens.params import flatten
from polarlens.pipeline.comparing.differences import (
    Arm,
    Difference,
    difference,
    method,
    scores_in_common,
    tested,
)
from polarlens.pipeline.comparing.revisions import CODE, Revision
from polarlens.pipeline.comparing.staleness import changes_since_scoring, differing_keys

WIDTH = 100
LONGEST = 80  # characters of a value
Groups = dict[str, list[Revision]]  # each arm's revisions, by its letter


def comparison(revisions: Sequence[Revision], patterns: Sequence[str] = ()) -> str:
    """Compare each arm with the first, for the models whose names match a pattern, or for all."""
    groups, models = group_by_setting(revisions), _models(revisions, patterns)
    stale: dict[tuple[Revision, str], list[str]] = {
        (revision, model): changes
        for revision in revisions
        for model in models
        if model in revision.results and (changes := changes_since_scoring(revision, model))
    }
    differences: list[Difference] = []
    notes = defaultdict[str, list[str]](list)  # the models that each note is about
    for model in models:
        first, *others = (_arm(letter, model, group, stale) for letter, group in groups.items())
        for arm in others:
            moved, remarks = _moved(arm, first)
            differences += moved
            for remark in remarks:
                notes[remark].append(model)

    blocks = [list(_settings(groups)), *_tables(differences, stale)]
    blocks.append([method(differences) if differences else "No score that can be compared moved."])
    blocks.append([f"{_some(names)}: {note}" for note, names in notes.items()])
    blocks.append(list(_stale_notes(stale)))
    if any(revision.parameters["corpus"]["source"] == "sample" for revision in revisions):
        blocks.append([SAMPLE_WARNING])
    return "\n\n".join("\n".join(map(_wrapped, block)) for block in blocks if block)


def group_by_setting(revisions: Sequence[Revision]) -> Groups:
    """Join the revisions that differ only in seeds, unless that leaves nothing to compare."""
    alike = defaultdict(list)
    for revision in revisions:
        alike[_setting(revision)].append(revision)
    groups = list(alike.values()) if len(alike) > 1 else [[revision] for revision in revisions]
    return {chr(ord("A") + n % 26) * (n // 26 + 1): group for n, group in enumerate(groups)}


def _seeds(revision: Revision) -> dict[str, Any]:
    values = sorted(flatten(revision.parameters).items())
    return {key: value for key, value in values if key.endswith((".seed", ".seeds"))}


def _setting(revision: Revision) -> str:
    # How many seeds a detector averages is a setting; which ones is not.
    counts = {key: len(v) if isinstance(v, list) else 1 for key, v in _seeds(revision).items()}
    values = flatten(revision.parameters) | counts
    setting = [values, revision.fingerprints, revision.stages, _data(revision)]
    return json.dumps(setting, sort_keys=True, default=str)


def _data(revision: Revision) -> dict[str, str]:
    inputs = revision.lock.get("check", {}).get("deps", [])
    return {each["path"]: each["md5"] for each in inputs if each["path"].split("/")[0] != CODE}


def _models(revisions: Sequence[Revision], patterns: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys(name for revision in revisions for name in revision.results))
    if not names:
        raise PolarlensError("none of these revisions has scored a model; run `make repro` first")
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise PolarlensError(f"no model is named {pattern}; there are {', '.join(names)}")
    return [name for name in names if any(fnmatchcase(name, p) for p in patterns or ["*"])]


def _arm(letter: str, model: str, group: list[Revision], stale: dict[Any, list[str]]) -> Arm:
    """Choose the group's runs of the model: the fresh ones if any, and none that repeats one."""
    scored = [revision for revision in group if model in revision.results]
    runs: list[Revision] = []
    for run in [each for each in scored if (each, model) not in stale] or scored:
        if all(_seeds(r) != _seeds(run) and _hashes(r, model) != _hashes(run, model) for r in runs):
            runs.append(run)
    return Arm(letter, model, sorted(runs, key=lambda run: list(_seeds(run).values())))


def _hashes(revision: Revision, model: str) -> list[str]:
    return sorted(revision.outputs[path] for path in revision.sources(model))


def _moved(arm: Arm, rival: Arm) -> tuple[list[Difference], list[str]]:
    """Return the differences that are not nil, and notes on what could not be compared."""
    ours, theirs = ([_hashes(run, arm.model) for run in each.revisions] for each in (arm, rival))
    if ours == theirs:
        return [], []
    if not ours or not theirs:
        return [], [f"Not compared, as {(rival if ours else arm).name} has no predictions."]
    scores, notes = scores_in_common([arm, rival])
    differences = [difference(score, arm, rival) for score in scores]
    return [each for each in differences if each.estimate.resampled.any()], notes


def _settings(groups: Groups) -> Iterator[str]:
    """Name each arm's revisions, and say how it differs from the first arm."""
    (base, *_), *_ = groups.values()
    several = any(len(group) > 1 for group in groups.values())
    for letter, group in groups.items():
        yield f"{letter}  {', '.join(revision.name for revision in group)}"
        before, after = flatten(base.parameters), flatten(group[0].parameters)
        for key, value in _seeds(group[0]).items() if several else ():
            if len(used := dict.fromkeys(_shown(_seeds(run)[key]) for run in group)) > 1:
                yield f"     {key}: {', '.join(used)}"
                before[key] = value
        for key in differing_keys(before, after):
            yield f"     {key}: {_change(before.get(key), after.get(key))}"
        if not (base.fingerprints and group[0].fingerprints):
            if not group[0].fingerprints:
                yield "     It has no fingerprints, so its code is not compared or checked."
        elif code := differing_keys(base.fingerprints, group[0].fingerprints):
            yield f"     code: {_some(code)}"
        if data := differing_keys(_data(base), _data(group[0])):
            yield f"     data: {_some(data)}"


def _tables(differences: list[Difference], stale: dict[Any, list[str]]) -> Iterator[list[str]]:
    """Yield a table for each model, in which a score's arms stand together."""
    rows = list(zip(differences, tested(differences), strict=True))
    for model in dict.fromkeys(each.arm.model for each in differences):
        by_score, seeds = defaultdict(list), dict[str, int]()
        for (score, arm, rival, *_), row in (pair for pair in rows if pair[0].arm.model == model):
            old = [a.name for a in (rival, arm) if (a.revisions[0], model) in stale]
            cells = {name: str(cell) for name, cell in row.items() if name != "Against"}
            by_score[score].append(cells | {"": f"{' '.join(old)} stale" if old else ""})
            seeds |= {each.name: len(each.revisions) for each in (rival, arm)}
        counts = ", ".join(f"{name} {count}" for name, count in seeds.items())
        title = f"{model} (seeds: {counts})" if max(seeds.values()) > 1 else model
        yield [title, *_aligned([row for each in by_score.values() for row in each])]


def _aligned(rows: list[dict[str, str]]) -> list[str]:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [f"  {'  '.join(map(str.ljust, line, widths))}".rstrip() for line in lines]


def _stale_notes(stale: dict[tuple[Revision, str], list[str]]) -> Iterator[str]:
    """Yield one note for all the models that are stale in the same revisions."""
    revisions, models = defaultdict(list), defaultdict(list)
    for revision, model in stale:
        revisions[model].append(revision)
    for model, where in revisions.items():
        models[tuple(where)].append(model)
    for together, names in models.items():
        causes = Counter(c for each in together for name in names for c in stale[each, name])
        cause = _some([change for change, _ in causes.most_common()], 3)
        place = _some([each.name for each in together], 3)
        yield f"Stale in {place}, as {cause} changed after scoring: {', '.join(names)}."


def _some(names: Sequence[str], most: int = 6) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _change(before: Any, after: Any) -> str:
    """Show two values. Of a long one, such as a prompt, show where it starts to differ."""
    texts = _shown(before), _shown(after)
    same = next((n for n, (a, b) in enumerate(zip_longest(*texts)) if a != b), 0)
    start = max(same - 20, 0) if max(map(len, texts)) > LONGEST else 0
    end = start + LONGEST
    return " -> ".join("..." * (start > 0) + t[start:end] + "..." * (len(t) > end) for t in texts)


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str).removeprefix('"').removesuffix('"')


def _wrapped(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 3)
    return textwrap.fill(line, WIDTH, subsequent_indent=indent, break_on_hyphens=False)
