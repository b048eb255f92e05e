"""Turn probabilities into verdicts, scores and intervals."""
