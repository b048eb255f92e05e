"""The stages that prepare, assemble and run a detector. Its encoders train in `training`."""

from polarlens import params, paths
from polarlens.corpus.labels import LABELS
from polarlens.corpus.settings import Corpus, Lexicon, Mask
from polarlens.corpus.split import HELD_OUT, UNSEEN, read_parts
from polarlens.detector.assemble import assemble
from polarlens.detector.card import describe, held_out_scores, write_card
from polarlens.detector.model import Detector
from polarlens.detector.settings import DetectorSettings, Plan
from polarlens.detector.training_posts import gather_posts, plan_for
from polarlens.files import read_json, read_table, write_json, write_table


def gather(language: str) -> None:
    """Write one detector's training posts and plan, which shield it from others' settings."""
    settings = params.read("detector", DetectorSettings)
    lexicon, mask = params.read("lexicon", Lexicon), params.read("mask", Mask)
    corpora = {name: read_parts(name, "train") for name in [language, *settings.train_with]}
    plan, labels = plan_for(language, corpora, settings), list(corpora[language].filter(LABELS))
    posts = gather_posts(corpora, labels, plan, settings.contrasts, lexicon, mask)
    write_table(posts, paths.detector_posts(language))
    write_json(plan.model_dump(), paths.detector_plan(language))


def build(language: str) -> None:
    """Write one language's detector, with its model card."""
    plan = Plan.model_validate(read_json(paths.detector_plan(language)))
    train, held_out = read_table(paths.detector_posts(language)), read_parts(language, *HELD_OUT)
    encoders, student = paths.model("encoders", language), paths.model("students", language)
    own, lexicon = train[train["corpus"] == language], params.read("lexicon", Lexicon)
    built = assemble(language, plan, encoders, student, own, held_out, lexicon)

    record = describe(built.detector, plan, train, params.read("corpus", Corpus).source)
    record |= held_out_scores(built, held_out)
    built.save(folder := paths.model("detector", language))
    write_card(record, folder)
    write_json(record, folder / paths.TRAINING_RECORD)


def detect(language: str) -> None:
    """Store one detector's probabilities for every post that it did not train on."""
    posts = read_parts(language, *UNSEEN)
    probabilities = Detector.load(paths.model("detector", language)).probabilities(posts["text"])
    table = probabilities.set_index(posts["id"]).round(6).reset_index()
    write_table(table, paths.system_predictions(language, "detector"))
