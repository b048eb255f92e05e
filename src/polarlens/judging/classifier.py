"""A judge that needs no LLM: word and character n-grams, trained on the real posts."""

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline, make_union

from polarlens.corpus.labels import POLARIZATION
from polarlens.judging.settings import Audit
from polarlens.judging.verdicts import Verdicts, audited_auc, label_probability


def judge_posts(posts: pd.DataFrame, real: pd.DataFrame, audit: Audit) -> Verdicts:
    classifier = make_pipeline(
        make_union(
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
            TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
        ),
        LogisticRegression(class_weight="balanced", solver="liblinear", random_state=audit.seed),
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=audit.seed)
    out_of_fold = cross_val_predict(
        classifier, real["text"], real[POLARIZATION], cv=folds, method="decision_function"
    )
    auc = audited_auc(real, out_of_fold, audit)
    log_odds = classifier.fit(real["text"], real[POLARIZATION]).decision_function(posts["text"])
    return Verdicts(label_probability(posts, log_odds, real, out_of_fold), auc, len(real))
