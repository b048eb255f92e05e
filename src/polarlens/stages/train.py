"""Train one model of the counterfactual study, or one member of an ensemble."""

from collections import Counter
from pathlib import Path

import pandas as pd
from transformers import set_seed

from polarlens import params
from polarlens.classifier.folder import save_classifier
from polarlens.corpus.labels import SUBTASKS
from polarlens.corpus.parts import HELD_OUT, read_parts
from polarlens.evaluation.decisions import refuse_one_class
from polarlens.files import read_table, write_json, write_table
from polarlens.training.checkpoints import Checkpoints
from polarlens.training.fit import fit
from polarlens.training.processes import Team, is_spawned, spawn
from polarlens.training.settings import Recipe
from polarlens.training.start import start_classifier

# The counterfactual study keeps an internal test; ensemble members validate on both tenths.
VALIDATION = {"study": ["validation"], "members": HELD_OUT}


def main(group: str, name: str, recipe_name: str, language: str, subtask: str, posts: str) -> None:
    recipe = params.read(f"training.{recipe_name}", Recipe)
    if recipe.processes > 1 and not is_spawned():
        return spawn(recipe.processes)
    team, seed = Team(), params.read("training.seed", params.Seed)
    train, validation = read_table(posts), read_parts(language, *VALIDATION[group])

    set_seed(seed)
    classifier = start_classifier(recipe, SUBTASKS[subtask], train["text"], recipe.adapter)
    checkpoints = Checkpoints()
    history = fit(classifier, train, validation, recipe, seed, checkpoints)
    if not team.leads:
        return
    if subtask == "subtask1":  # the others get their thresholds later
        flagged = classifier.predict_logits(validation["text"]).numpy() >= 0
        refuse_one_class(pd.DataFrame(flagged), name)

    save_classifier(classifier, Path("models", group, name))
    write_table(pd.DataFrame(history.curve).round(4), f"metrics/curves/{name}.csv")
    record = {
        "recipe": recipe.model_dump(exclude_none=True),
        "seed": seed,
        "training_posts": Counter(train.get("origin", ["real"] * len(train))),
        "kept_step": history.kept.step,
    }
    write_json(record, f"metrics/models/{name}.json")
    checkpoints.remove()
