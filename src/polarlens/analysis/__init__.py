"""Score, explain, sample and summarize an analyst's posts."""
