"""The ANOVA and the classification, against statsmodels and scikit-learn called directly.

Both start from the p(a), s and k that the agreement analysis prints.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from satura import analyse
from tests.satura.analysis.invented import dataset_of, draw_lists

OPTIONS = {"subsamples": 5, "permutations": 19, "seed": 4}
SIZES = {"abstract": 6, "concrete": 11, "event": 8}
TYPES = {f"{kind} {number}": kind for kind, size in SIZES.items() for number in range(size)}


@pytest.fixture(scope="module")
def dataset():
    """Types of unequal size that overlap, so that no score is trivially 0 or 1."""
    rng, steepness = np.random.default_rng(1), {"abstract": 0.8, "concrete": 1.1, "event": 0.95}
    samples = {
        (group, concept): draw_lists(
            rng, rng.integers(6, 9), steepness=steepness[kind], shift=shift
        )
        for group, shift in (("blind", 0), ("sighted", 1))
        for concept, kind in TYPES.items()
    }
    return dataset_of(samples, TYPES)


def frame(name, dataset, table, **options):
    return pd.DataFrame(analyse(name, dataset, **OPTIONS, **options).tables[table].records())


@pytest.fixture(scope="module")
def agreement(dataset):
    found = frame("agreement", dataset, "common")
    return found.assign(kind=found.concept.map(TYPES), cond=found.reference + found.comparison)


def test_the_anova_of_independent_conditions_is_that_of_statsmodels(dataset, agreement):
    theirs = anova_lm(ols("p_a ~ C(kind, Sum) * C(cond, Sum)", agreement).fit(), typ=3)[1:4]
    ours = frame("anova", dataset, "anova", independent=True)
    assert ours[["SS", "df", "F", "p"]].to_numpy(float) == pytest.approx(theirs.to_numpy())


def test_the_repeated_anova_is_that_of_statsmodels(dataset, agreement):
    means = agreement.groupby(["concept", "kind"], as_index=False).p_a.mean()
    between = anova_lm(ols("p_a ~ C(kind, Sum)", means).fit(), typ=3).iloc[1]
    # Without each concept's own mean, what is left has a degree of freedom less for each concept.
    centred = agreement.assign(
        p_a=agreement.p_a - agreement.groupby("concept").p_a.transform("mean")
    )
    fit = ols("p_a ~ C(kind, Sum) * C(cond, Sum)", centred).fit()
    within, df_error = anova_lm(fit, typ=3)[2:4], (len(TYPES) - len(SIZES)) * 3
    F = within.sum_sq / within.df / (fit.ssr / df_error)
    roots = np.linalg.eigvalsh(np.cov(fit.resid.to_numpy().reshape(-1, 4).T))
    epsilon = roots.sum() ** 2 / (3 * (roots**2).sum())
    p = stats.f.sf(F, within.df * epsilon, df_error * epsilon)
    ours = frame("anova", dataset, "anova")
    assert list(ours.F) == pytest.approx([between.F, *F])
    assert list(ours.p) == pytest.approx([between["PR(>F)"], *p], rel=1e-6, abs=0)


@pytest.mark.parametrize("positive", [None, "concrete"])
def test_the_classification_is_that_of_scikit_learn(dataset, agreement, positive):
    own = agreement[agreement.cond == "blindblind"]
    blind = dataset_of(
        {
            key.concept: [*lists.values()]
            for key, lists in dataset.samples.items()
            if key.group == "blind"
        },
        TYPES,
    )
    ours = frame("classify", blind, "scores", positive=positive, lists=own.lists.min().item())
    labels = own.kind.where(own.kind == positive, f"not {positive}") if positive else own.kind
    scoring = make_scorer(f1_score, pos_label=positive) if positive else "f1_macro"
    inputs = {"s and k": ["s", "k"], "p(a)^eq": ["p_a_eq"], "p(a)": ["p_a"]}
    classifiers = {
        "k-nearest neighbours": KNeighborsClassifier(3),
        "naive Bayes": GaussianNB(),
        "decision tree": DecisionTreeClassifier(max_depth=2, random_state=4),
        "support vector machine": SVC(),
        "logistic regression": LogisticRegression(),
    }
    assert len(ours) == 15
    assert ours.F1.nunique() > 5
    for row in ours.itertuples():
        scores = cross_val_score(
            make_pipeline(StandardScaler(), classifiers[row.classifier]),
            own[inputs[row.input]].to_numpy(),
            labels.to_numpy(),
            cv=StratifiedKFold(5, shuffle=True, random_state=4),
            scoring=scoring,
        )
        assert (row.F1, row.F1_sd) == pytest.approx((scores.mean(), scores.std(ddof=1))), row
