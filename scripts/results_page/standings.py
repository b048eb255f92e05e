"""Our scores beside the papers' tables and the leaderboard."""

from polarlens.corpus.labels import SUBTASKS
from polarlens.experiments.page import Section
from polarlens.experiments.standings import IN_THE_PAPERS, leaderboard
from results_page.runs import Run

# Johnson (2026), Tables 9, 10 and 12, by subtask.
ON_THE_INTERNAL_TEST = {
    "plain": ["0.78", "0.41", "0.47"],
    "masked": ["0.77", "0.33", "0.46"],
    "augmented": ["0.77", "0.42", "0.44"],
}


def official_tests(*runs: Run) -> Section:
    rows: list[dict[str, object]] = []
    for key in sorted(runs[0].scores, key=lambda key: key[1:]):
        system, language, subtask = key
        board = {name: f"{f1:.3f}" for name, f1 in leaderboard(language, subtask).items()}
        ours = {f"`{run.profile}`": run.shown(key, "test") for run in runs}
        task = {"Task": f"{language} {subtask}", "System": system}
        rows.append({**task, **ours, "Its paper": IN_THE_PAPERS.get(key), **board})
    note = (
        "Macro-F1 on the official test set, with 95% bootstrap intervals. The papers' figures are "
        "from Johnson (2026), Tables 5 to 7, with BERTweet, and Phan Duc (2026), Table 2, with "
        "Llama-3.1-8B and a Hausa XLM-R. Our models differ, so ours are no reproduction. Best, "
        "median and baseline are the leaderboard's, among teams with a paper."
    )
    return Section("Beside the papers and the leaderboard", note, rows)


def internal_tests(*runs: Run) -> Section:
    rows: list[dict[str, object]] = []
    for column, subtask in enumerate(SUBTASKS):
        for system, printed in ON_THE_INTERNAL_TEST.items():
            key = system, "eng", subtask
            ours = {f"`{run.profile}`": run.shown(key, "internal_test") for run in runs}
            rows.append({"Subtask": subtask, "Data": system, **ours, "The paper": printed[column]})
    note = (
        "Macro-F1 on a tenth of the English train file, beside Johnson (2026), Tables 9, 10 and "
        "12. The paper's tenth need not be ours, and its lexicon saw those posts. With so few "
        "posts, a rare label's F1 rests on a handful."
    )
    return Section("The nine models on the internal test", note, rows)
