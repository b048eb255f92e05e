"""The stages that train a transformer, or run one as it was trained."""

from collections import Counter

import pandas as pd
from transformers import set_seed

from polarlens import params, paths
from polarlens.corpus.labels import LABELS, SUBTASKS
from polarlens.corpus.split import HELD_OUT, read_parts, read_unseen
from polarlens.detector.settings import Plan, Student
from polarlens.detector.training import distil, train_encoders
from polarlens.evaluation.thresholds import refuse_one_class
from polarlens.files import read_json, read_table, write_json, write_table
from polarlens.transformer.classifier import load_classifier, save_classifier
from polarlens.transformer.training.checkpoints import Checkpoints
from polarlens.transformer.training.fit import fit
from polarlens.transformer.training.processes import Team, is_spawned, spawn
from polarlens.transformer.training.settings import Recipe
from polarlens.transformer.training.start import start_classifier

# The counterfactual study keeps an internal test; ensemble members validate on both tenths.
VALIDATION = {"study": ["validation"], "members": HELD_OUT}


def train(group: str, name: str, recipe_name: str, language: str, subtask: str, posts: str) -> None:
    """Train one model of the counterfactual study, or one member of an ensemble."""
    recipe = params.read(f"training.{recipe_name}", Recipe)
    if recipe.processes > 1 and not is_spawned():
        return spawn(recipe.processes)
    team, seed = Team(), params.read("training.seed", params.Seed)
    training, validation = read_table(posts), read_parts(language, *VALIDATION[group])

    set_seed(seed)
    classifier = start_classifier(recipe, SUBTASKS[subtask], training["text"])
    checkpoints = _checkpoints("training.train")
    history = fit(classifier, training, validation, recipe, seed, checkpoints)
    if not team.leads:
        return
    if subtask == "subtask1":  # the others get their thresholds later
        flagged = classifier.predict_logits(validation["text"]).numpy() >= 0
        refuse_one_class(pd.DataFrame(flagged), name)

    save_classifier(classifier, folder := paths.model(group, name))
    write_table(pd.DataFrame(history.curve).round(4), folder / paths.TRAINING_CURVE)
    record = {
        "recipe": recipe.model_dump(exclude_none=True),
        "seed": seed,
        "training_posts": Counter(training.get("origin", ["real"] * len(training))),
        "kept_step": history.kept.step,
    }
    write_json(record, folder / paths.TRAINING_RECORD)
    checkpoints.remove()


def predict(group: str, name: str, language: str) -> None:
    """Store one model's probabilities for every post that it did not train on."""
    classifier, posts = load_classifier(paths.model(group, name)), read_unseen(language, *HELD_OUT)
    probabilities = classifier.predict_logits(posts["text"]).double().sigmoid().numpy()
    table = pd.DataFrame(probabilities, posts["id"], classifier.labels).round(6)
    write_table(table.reset_index(), paths.model_predictions(language, group, name))


def encoders(language: str) -> None:
    """Fine-tune one detector's encoders."""
    plan = Plan.model_validate(read_json(paths.detector_plan(language)))
    posts, held_out = (read_table(paths.detector_posts(language, p)) for p in ("train", "held_out"))
    folder, checkpoints = paths.model("encoders", language), _checkpoints("training.encoders")
    trained = train_encoders(posts, held_out, list(posts.filter(LABELS)), plan, folder, checkpoints)
    write_table(trained.logits, folder / paths.HELD_OUT_LOGITS)
    write_table(trained.losses, folder / paths.TRAINING_CURVE)
    checkpoints.remove()


def student(language: str) -> None:
    """Distil one detector's encoders into its fast one."""
    plan = Plan.model_validate(read_json(paths.detector_plan(language)))
    texts = read_table(paths.detector_posts(language, "student"))["text"].tolist()
    settings = params.read("detector.student", Student)
    checkpoints = _checkpoints("training.student")
    distilled = distil(paths.model("encoders", language), texts, plan, settings, checkpoints)
    save_classifier(distilled, paths.model("students", language))
    checkpoints.remove()


def _checkpoints(stage: str) -> Checkpoints:
    return Checkpoints(
        paths.checkout() / paths.CHECKPOINTS, (paths.FINGERPRINTS / stage).read_text()
    )
