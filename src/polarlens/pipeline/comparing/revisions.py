"""Read a commit, an experiment or the workspace, without checking anything out."""

import io
import re
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from ruamel.yaml import YAMLError

from polarlens import params, paths
from polarlens.errors import PolarlensError
from polarlens.experiments.results import (
    Result,
    detector_result,
    ensemble_result,
    member_result,
    study_result,
)
from polarlens.files import read_json
from polarlens.pipeline.comparing.checkout import git, git_text
from polarlens.pipeline.fingerprints import Source
from polarlens.pipeline.graph import DEFINITION, LOCK, is_in, read_lock, read_stages

IN_GIT = [str(paths.PARAMS), DEFINITION, LOCK, "metrics"]
CODE = "src"
_UNREADABLE = (DvcException, FileNotFoundError, KeyError, PolarlensError, SyntaxError, YAMLError)
_PREDICTIONS = re.compile(
    paths.system_predictions("([^/]+)", "(?:(study|members)/)?([^/]+)").as_posix()
)


class Revision:
    """One version of the project, in a temporary folder with links into DVC's cache."""

    def __init__(self, name: str, folder: Path, repo: Repo, fingerprints: dict[str, str]) -> None:
        self.name, self.fingerprints = name, fingerprints
        self._folder, self._cache = folder, repo.cache.local
        with chdir(folder):
            self.parameters = params.resolved()
            # The first release had no resolved.json: its stages read params.yaml as written.
            resolves = paths.RESOLVED_PARAMS.name in Path(DEFINITION).read_text("utf-8")
            self.as_stages_read = self.parameters if resolves else params.as_written()
        self.stages, self.lock = read_stages(repo, folder), read_lock(folder)

    @cached_property
    def outputs(self) -> dict[str, str]:
        """The hash of each output, as the lock has it. A folder's ends in `.dir`."""
        # The lock also keeps the runs of stages that dvc.yaml no longer has.
        runs = [self.lock[name] for name in sorted(self.lock, key=lambda n: n in self.stages)]
        return {out["path"]: out["md5"] for run in runs for out in run.get("outs", [])}

    @cached_property
    def files(self) -> dict[str, str]:
        """The same, with a folder's files in its place wherever the cache has their list."""
        files: dict[str, str] = {}
        for path, digest in self.outputs.items():
            if digest.endswith(".dir") and (listing := self._cached(digest)).exists():
                files |= {f"{path}/{file['relpath']}": file["md5"] for file in read_json(listing)}
            else:
                files[path] = digest
        return files

    @cached_property
    def results(self) -> dict[str, Result]:
        """Every model, member, ensemble and detector that has predictions, by name."""
        runs = [self.lock[name] for name in self.stages if name in self.lock]
        matches = (_PREDICTIONS.fullmatch(o["path"]) for run in runs for o in run.get("outs", []))
        results = [_result(*match.groups()) for match in matches if match]
        return {result.name: result for result in results if self._is_whole(result)}

    def sources(self, model: str) -> list[str]:
        """List the outputs that the model's scores are computed from."""
        result = self.results[model]
        language = result.language
        wanted = [result.predictions, paths.gold(language), paths.outside_gold(language)]
        wanted += [paths.split(language, "validation").parent, paths.outside(language, "").parent]
        if result.system == "detector":
            wanted.append(paths.detector_record(language))
        return [path for path in self.outputs if any(is_in(path, w.as_posix()) for w in wanted)]

    def uncached(self, model: str) -> list[str]:
        """List the files that the model's scores need and DVC's cache lacks."""
        return [path for path, cached in self._needed(model).items() if not cached.exists()]

    @contextmanager
    def opened(self, model: str) -> Iterator[Result]:
        """Yield the model's result, in a working folder where it finds this revision's files."""
        if missing := self.uncached(model):
            raise PolarlensError(
                f"DVC's cache lacks what {model} is scored on in {self.name}, such as "
                f"{missing[-1]}. Run `dvc pull` (with `--all-commits` for an older commit), or "
                "`dvc exp pull` for an experiment, or choose other models with --model. "
                "`dvc metrics diff` needs no cache, but gives no intervals."
            )
        for path, cached in self._needed(model).items():
            if not (link := self._folder / path).exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(cached)
        with chdir(self._folder):
            yield self.results[model]

    def _needed(self, model: str) -> dict[str, Path]:
        sources = [path for path in self.sources(model) if not is_in(path, "metrics")]
        return {
            path: self._cached(digest)
            for path, digest in self.files.items()
            if any(is_in(path, source) for source in sources)
        }

    def _cached(self, digest: str) -> Path:
        return Path(self._cache.oid_to_path(digest))

    def _is_whole(self, result: Result) -> bool:
        """Say whether it can be scored: a detector's thresholds come from a later stage."""
        record = self._folder / paths.detector_record(result.language)
        return result.system != "detector" or record.exists()


@contextmanager
def read_revisions(repo: Repo, commits: Mapping[str, str | None]) -> Iterator[list[Revision]]:
    """Yield a revision for each name and commit. No commit stands for the workspace."""
    with TemporaryDirectory() as temporary:
        revisions, code = [], dict[Any, tuple[Path, dict[str, str]]]()
        for number, (name, commit) in enumerate(commits.items()):
            (folder := Path(temporary, str(number))).mkdir()
            tree = commit and git("ls-tree", commit, CODE)
            _export(commit, IN_GIT if tree in code else [*IN_GIT, CODE], folder)
            try:
                if tree in code:
                    (folder / CODE).symlink_to(code[tree][0])
                else:  # the revision's own fingerprints may be older than its code
                    source = Source(folder / CODE)
                    code[tree] = folder / CODE, {s: source.fingerprint(s) for s in source.stages()}
                revisions.append(Revision(name, folder, repo, code[tree][1]))
            except _UNREADABLE as error:
                fault = str(error).replace(f"{folder}/", "")
                raise PolarlensError(f"cannot read the pipeline of {name}: {fault}") from None
        yield revisions


def _export(commit: str | None, names: list[str], folder: Path) -> None:
    if not commit:
        for name in names:
            (folder / name).symlink_to(Path(name).resolve())
    elif present := git_text("ls-tree", "--name-only", commit, *names).split():
        with tarfile.open(fileobj=io.BytesIO(git("archive", commit, *present))) as archive:
            archive.extractall(folder, filter="data")


def _result(language: str, group: str | None, name: str) -> Result:
    if group:
        return (study_result if group == "study" else member_result)(name, language)
    return (detector_result if name == "detector" else ensemble_result)(language)
