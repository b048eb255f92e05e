"""Write a model's training posts: the real ones and a share of one synthetic set."""

from polarlens.files import read_table, write_table
from polarlens.training.mixing import mix_posts


def main(name: str, language: str, synthetic_set: str, share: str) -> None:
    real = read_table(f"data/split/{language}/train.csv")
    kept = read_table(f"data/synthetic/{synthetic_set}/kept.csv")
    write_table(mix_posts(real, kept, float(share)), f"data/training/{name}.csv")
