"""What each column of an analysis means, shown beside its table."""

from collections.abc import Iterable

MEANINGS = {
    "T": "The number of lists.",
    "target": "The coverage that t_star aims for.",
    "S_obs": "The number of different properties listed.",
    "U": "The number of mentions, counting a property once in a list.",
    "Q1": "Singletons: properties in exactly one list.",
    "Q2": "Doubletons: properties in exactly two lists.",
    "S_hat": "The estimated total number of properties, seen or not (Chao2, a lower bound).",
    "coverage": "The share of the population’s mentions that the properties seen account for.",
    "t_star": "The further lists expected to reach the target, at most 2T.",
    "t_star_uncapped": "The same without the cap.",
    "S_hat_at_t_star": "The number of properties expected after t_star more lists.",
    "extra_lists": "Lists beyond those collected.",
    "expected_properties": "The number of different properties expected by then.",
    "lists": "The number of lists that the figures refer to.",
    "method": "Whether that is fewer lists than were collected, as many, or more.",
    "q": "0 counts all properties, 1 roughly the common ones, and 2 the dominant ones.",
    "diversity": "The effective number of properties (the Hill number of order q).",
    "other_diversity": "The same for the other group.",
    "frequency": "The number of lists that hold the property.",
    "share": "The frequency as a share of T.",
    "mean_position": "Its mean place in the lists that hold it; 1 is first.",
    "salience": "Smith’s S: near 1 for a property that everyone lists first.",
    "cue_validity": "Its share for this concept, over the sum of its shares for all concepts.",
    "distinctiveness": "1 over the number of concepts that have the property.",
    "distinctiveness_at_coverage": "1 over the number of concepts expected to have the property "
    "at a common coverage.",
    "property": "The property’s code.",
    "type": "The property’s type, such as taxonomic.",
    "category": "The concept’s category.",
    "rank": "The property’s place by frequency within its concept. Ties share the best rank.",
    "common_T": "The number of lists at which concepts are compared. Figures that depend on the "
    "cut-off, or on whether a property was seen, are their expected values there.",
    "chance_kept": "The chance that the property is listed, and passes the cut-off, in common_T "
    "of the concept’s lists.",
    "concepts_with_property": "The number of concepts that have the property, this one included.",
    "distinguishing": "Whether at most two concepts have the property, or the chance of that at "
    "common_T. For a concept, the number of such properties.",
    "intercorrelational_strength": "The sum of 100 r² between the property and the concept’s "
    "others, across concepts. A pair counts if both are in three concepts and r² reaches 0.065.",
    "wordings": "What participants wrote for the property, with the number of responses.",
    "wording": "What participants wrote.",
    "count": "The number of responses with that wording.",
    "properties": "The number of properties that pass the cut-off.",
    "mean_distinctiveness": "The mean distinctiveness of the concept’s properties.",
    "mean_cue_validity": "The mean cue validity of the concept’s properties.",
    "density": "The sum of 100 r² over the concept’s pairs of correlated properties.",
    "untyped": "The number of the concept’s properties that have no type.",
    "note": "Why a figure is missing, provisional or from a special formula.",
    "reliability": "The halves’ correlation, corrected to all the lists by Spearman-Brown.",
    "reliability_at_common_T": "The same, corrected to common_T lists.",
    "compared": "The shares of the properties that both norms list, or the concepts’ similarities.",
    "pairs": "The number of pairs of values that are correlated.",
    "earlier_properties": "The number of the concept’s properties in the earlier norms.",
    "earlier_share": "The property’s share of lists in the earlier norms.",
    "cosine": "The cosine between the two concepts’ shares; earlier_cosine, in the earlier norms.",
    "threshold": "Two properties are joined if their similarity is above this.",
    "clusters": "The number of clusters. The properties in no cluster count as one.",
    "clusters_per_list": "The mean number of clusters that a list draws on.",
    "shifts": "How often two neighbours in the list are in different clusters.",
    "shifts_per_list": "The mean number of shifts in a list.",
    "length": "The number of different coded properties in the list.",
    "cluster": "The cluster’s number; 0 for the properties in no cluster.",
    "left": "With right, what this step joins: a concept, or the number of an earlier step.",
    "distance": "The Jaccard distance at which they join.",
    "size": "The number of concepts in the new cluster.",
    "subset": "Below the median coverage, or from the median up.",
    "n": "The number of concepts.",
    "b0": "The dominance that the curve approaches for long lists.",
    "b1": "Positive where dominance falls as lists grow longer.",
    "R2": "The share of the variance that the fit explains.",
    "dominance": "The number of lists that hold the property of an average response.",
    "s": "The mean list length.",
    "k": "The number of different properties.",
    "reference": "The group in whose list the property is sought; s and k are its own.",
    "comparison": "The group from whose list the property is picked.",
    "p_a": "Agreement probability: the chance that a property of one list is in another.",
    "p_a_eq": "What p(a) would be if all properties were equally frequent.",
    "p_a_simulated": "The simulator’s estimate of p(a).",
    "within": "The mean of the two groups’ own p(a).",
    "between": "The mean p(a) between them, over both directions.",
    "difference": "The first figure less the second.",
    "chance_difference": "The mean difference when participants are shuffled between the groups.",
    "p": "The chance of a result at least this extreme if there were no real effect.",
    "tested_at": "The number of lists at which this concept’s p was found.",
    "p_holm": "p after Holm’s adjustment for the number of tests.",
    "SS": "The Type III sum of squares.",
    "F": "The variance that the effect explains, over the error variance.",
    "epsilon": "The Greenhouse-Geisser factor by which p’s degrees of freedom were multiplied.",
    "partial_eta_squared": "The effect size, from 0 to 1.",
    "at": "The level of the other factor at which the two are compared.",
    "t": "The t statistic, on df degrees of freedom (n - 2 for a correlation).",
    "r": "Pearson’s correlation.",
    "rho": "Spearman’s rank correlation; rho_p is its p.",
    "F1": "The mean over five folds of the harmonic mean of precision and recall.",
    "p_against_s_k": "A t test of the folds’ F1 against that from s and k.",
    "p_against_p_a_eq": "The same against that from p(a)^eq.",
}
ENDINGS = {
    "_low": ("_low, _high", "The ends of a 95% interval."),
    "_observed": ("_observed", "On all the lists collected, so it moves with T."),
    "_se": ("_se", "A standard error."),
    "_sd": ("_sd", "A standard deviation."),
}


def explain(columns: Iterable[str]) -> list[tuple[str, str]]:
    names = list(columns)
    terms = [(name, MEANINGS[name]) for name in names if name in MEANINGS]
    return terms + [term for end, term in ENDINGS.items() if any(n.endswith(end) for n in names)]


def meaning(column: str) -> str:
    """For a data dictionary, which explains each column by itself. Empty if it is unknown."""
    if column in MEANINGS:
        return MEANINGS[column]
    if column in ("concept", "group"):
        return "The concept." if column == "concept" else "The group of participants."
    if column.startswith("rating_"):
        return f"The concept’s rating for {column.removeprefix('rating_')}."
    name, _, ending = column.rpartition("_")
    if ending in ("low", "high"):
        return f"The {'lower' if ending == 'low' else 'upper'} end of the 95% interval of {name}."
    if ending == "observed":
        return f"As {name}, but on all the lists collected, so it moves with T."
    if column.startswith("type_"):
        return f"The number of the concept’s properties of the type {column.removeprefix('type_')}."
    spread = {"sd": "deviation", "se": "error"}.get(ending)
    return f"The standard {spread} of {name}." if spread else ""
