"""Fetch, clean and split labelled corpora, and build their lexicon."""
