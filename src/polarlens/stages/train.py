"""Train one model, and store its probabilities for every post that it did not train on."""

from collections import Counter
from pathlib import Path

import pandas as pd
from transformers import set_seed

from polarlens import params
from polarlens.classifier.folder import load_classifier, save_classifier
from polarlens.corpus.labels import SUBTASKS
from polarlens.files import read_table, write_json, write_table
from polarlens.training.fit import History, fit
from polarlens.training.settings import Recipe
from polarlens.training.start import start_classifier

# The counterfactual study keeps an internal test; ensemble members validate on both tenths.
VALIDATION = {"study": ["validation"], "members": ["validation", "internal_test"]}


def main(group: str, name: str, recipe_name: str, language: str, subtask: str, posts: str) -> None:
    def read_parts(*parts: str) -> pd.DataFrame:
        tables = [read_table(f"data/split/{language}/{part}.csv") for part in parts]
        return pd.concat(tables, ignore_index=True)

    recipe = params.read(f"training.{recipe_name}", Recipe)
    seed = params.read("training.seed", params.Seed)
    train, labels, folder = read_table(posts), SUBTASKS[subtask], Path("models", group, name)
    history = _train(train, read_parts(*VALIDATION[group]), labels, recipe, seed, folder)

    # Scored by the saved model, so that a score always belongs to what is on disk.
    unseen = read_parts("validation", "internal_test", "official_texts")
    logits = load_classifier(folder).predict_logits(unseen["text"], recipe.eval_batch_size)
    probabilities = pd.DataFrame(logits.double().sigmoid().numpy(), columns=labels).round(6)
    write_table(
        unseen[["id"]].join(probabilities), f"data/predictions/{language}/{group}/{name}.csv"
    )

    write_table(pd.DataFrame(history.curve).round(4), f"metrics/curves/{name}.csv")
    record = {
        "recipe": recipe.model_dump(exclude_none=True),
        "seed": seed,
        "training_posts": dict(Counter(train.get("origin", ["real"] * len(train)))),
        "kept_step": history.kept.step,
    }
    write_json(record, f"metrics/models/{name}.json")


def _train(
    train: pd.DataFrame,
    validation: pd.DataFrame,
    labels: list[str],
    recipe: Recipe,
    seed: int,
    folder: Path,
) -> History:
    set_seed(seed)
    classifier = start_classifier(recipe, labels, train["text"])
    history = fit(classifier, train, validation, recipe, seed)
    save_classifier(classifier, folder)
    return history
