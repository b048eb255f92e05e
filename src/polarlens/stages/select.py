"""Apply the judge's threshold to one synthetic set."""

from pathlib import Path

from polarlens import params
from polarlens.files import read_json, read_table, write_json, write_table
from polarlens.judging.selection import funnel, select_posts
from polarlens.llm.transcript import read_transcript, usage


def main(synthetic_set: str) -> None:
    folder = f"data/synthetic/{synthetic_set}"
    judged, judge = read_table(f"{folder}/judged.csv"), read_json(f"{folder}/judge.json")
    threshold = None if judge["kind"] == "none" else params.read("judge.threshold", params.Share)
    kept = select_posts(judged, threshold)
    print(f"Kept {len(kept)} of {len(judged)} synthetic posts.")
    write_table(kept, f"{folder}/kept.csv")
    record = {"judge": judge, "threshold": threshold, **funnel(judged, kept)}
    for role in ("generator", "judge"):
        if replies := read_transcript(Path(folder, f"{role}-replies.json")):
            record[f"{role}_usage"] = usage(replies.values())
    write_json(record, f"metrics/synthetic/{synthetic_set}.json")
