"""Distil one detector's encoders into its fast one."""

from pathlib import Path

from polarlens import params
from polarlens.classifier.folder import save_classifier
from polarlens.detector.settings import Plan, Student
from polarlens.detector.student import distil
from polarlens.files import read_json, read_table
from polarlens.inference.encoder import Encoder
from polarlens.training.checkpoints import Checkpoints


def main(language: str) -> None:
    plan = Plan.model_validate(read_json(f"data/detector/{language}/plan.json"))
    texts = read_table(f"data/detector/{language}/train.csv")["text"].tolist()
    teachers = {name: Encoder(Path("models/encoders", language, name)) for name in plan.runs}
    settings, checkpoints = params.read("detector.student", Student), Checkpoints()
    student = distil(teachers, texts, plan, settings, checkpoints)
    save_classifier(student, Path("models/students", language))
    checkpoints.remove()
