"""Every analysis, defined once for the commands, the pages, the report and Python.

An analysis has a module in `computations`, whose `run` makes its tables, and one in `figures`,
whose `draw` makes figures from those tables. Neither is imported until it is needed.
"""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, NamedTuple

from satura.analysis.results import Figure, Result
from satura.analysis.samples import Samples
from satura.formats import counted, listed

AT_COMMON_T = ("lists", "subsamples", "seed")
CUT_OFF = ("min_frequency", "min_share")
# The settings of the published folder.
PUBLISHED = (*CUT_OFF, "lists", "original_ranks", "provisional")


class Analysis(NamedTuple):
    name: str
    title: str
    # How a sentence refers to it.
    subject: str
    question: str
    explanation: str
    tables: tuple[str, ...]
    settings: tuple[str, ...]
    # "groups", "types", "ratings" or "earlier", where the analysis has no meaning without them.
    needs: str = ""
    # Whether it leaves out the responses with no code, which otherwise count as singletons.
    coded_only: bool = False

    def applies_to(self, samples: Samples) -> bool:
        """Whether they have what it `needs`. Asking does not import the analysis."""
        has = {"": True, "groups": samples.groups[1:], "types": samples.types}
        has |= {"ratings": samples.options.ratings, "earlier": samples.options.earlier}
        return bool(has[self.needs])

    def run(self, samples: Samples) -> Result:
        result: Result = self._module("computations").run(samples)
        result.draw = self.figures
        if samples.options.without_type:
            _explain_left_out(samples, result)
        if samples.unreviewed:
            fate = "are left out" if self.coded_only else "count as singletons"
            result.notes.append(
                f"Responses with no code yet {fate} ({counted(samples.unreviewed, 'response')}), "
                "so these figures will change as they are coded."
            )
        return result

    def figures(self, result: Result) -> Iterator[Figure]:
        return self._module("figures").draw(result)

    def _module(self, package: str) -> Any:
        return import_module(f"satura.analysis.{package}.{self.name.replace('-', '_')}")


def _explain_left_out(samples: Samples, result: Result) -> None:
    kinds = listed(f"“{kind}”" for kind in samples.options.without_type)
    amount = counted(len(samples.left_out), "code")
    result.notes.append(f"Properties typed as {kinds} are left out ({amount}).")
    result.caveats.append(f"properties typed as {kinds} were left out")
    if untyped := set().union(*samples.coded.values()) - samples.code_types.keys():
        result.notes.append(f"Codes with no type yet are kept ({len(untyped):,}).")
        result.caveats.append(f"codes with no type ({len(untyped):,}) were kept")


_ALL = [
    Analysis(
        "estimate",
        "Coverage and richness",
        "the estimates of coverage",
        "How completely has each concept been sampled?",
        "Coverage is the share of all mentions in the population that belong to properties "
        "already seen. It is estimated from how many properties only one or two people listed, as "
        "are the total number of properties and the further lists needed to reach the target.",
        ("estimates", "outlook"),
        ("target", "bootstrap", "seed"),
    ),
    Analysis(
        "curves",
        "Rarefaction curves",
        "the curves",
        "What would fewer or more participants have found?",
        "Each curve shows what is expected with fewer lists (rarefaction) or more (extrapolation, "
        "reliable up to twice the lists collected). Order q = 0 counts all properties, q = 1 "
        "counts roughly the common ones, and q = 2 the dominant ones.",
        ("curves", "observed"),
        ("sizes", "q", "bootstrap", "seed"),
    ),
    Analysis(
        "richness",
        "Richness across concepts",
        "the comparison of richness",
        "Which concepts have more properties than others?",
        "A concept with more lists shows more properties, so concepts are compared at equal "
        "coverage. Two differ where their 95% intervals do not overlap. On all lists as observed, "
        "the estimated total S_hat is compared instead.",
        ("richness", "pairs"),
        ("coverage", "as_observed", "q", "replicates", "seed"),
    ),
    Analysis(
        "norms",
        "Property norms",
        "the norms",
        "What was listed for each concept, how often and how early?",
        "The figures that norms publish for each property and each concept, the wordings behind "
        "each property, and the concept by property matrix. Singletons are kept unless you set a "
        "cut-off. Concepts with more lists show more properties, so the figures across concepts "
        "are given at a common number of lists, beside those observed.",
        ("norms", "concepts", "wordings", "shares", "counts"),
        (*CUT_OFF, "lists", "as_observed", "coverage", "original_ranks", "provisional", "seed"),
        coded_only=True,
    ),
    Analysis(
        "split-half",
        "Split-half reliability",
        "the split-half reliability",
        "Would other participants give the same frequencies?",
        "Each concept’s lists are split at random into two halves, many times, and the halves’ "
        "production frequencies are correlated. The Spearman-Brown formula then gives the "
        "reliability of all the lists together.",
        ("concepts", "overall"),
        (*CUT_OFF, *AT_COMMON_T),
        coded_only=True,
    ),
    Analysis(
        "earlier-norms",
        "Agreement with earlier norms",
        "the comparison with earlier norms",
        "Do these norms agree with published ones?",
        "For the concepts that both have, two correlations: between the shares of the properties "
        "that both list, and between the two matrices of cosine similarity.",
        ("overall", "concepts", "shares", "similarities"),
        (*CUT_OFF, "lists", "as_observed"),
        needs="earlier",
        coded_only=True,
    ),
    Analysis(
        "similarity",
        "Similarity and clusters",
        "the analysis of similarity",
        "Which concepts are alike?",
        "Jaccard distance is the share of two concepts’ properties that they do not have in "
        "common, here at a common number of lists. The dendrogram joins the closest concepts first "
        "(WPGMA). Cosine similarity also weighs each property by the share of lists that hold it.",
        ("jaccard", "cosine", "clusters"),
        ("lists", "coverage", "as_observed", *CUT_OFF),
        coded_only=True,
    ),
    Analysis(
        "clusters",
        "Clusters and shifts",
        "the analysis of clusters and shifts",
        "Do people list related properties together?",
        "Properties that tend to stand close together in a concept’s lists form a cluster, and "
        "the rest form cluster 0. A list shifts wherever two neighbours are in different clusters.",
        ("concepts", "lists", "members"),
        ("threshold", "lists", "as_observed", "seed"),
        coded_only=True,
    ),
    Analysis(
        "dominance",
        "Dominance and list length",
        "the analysis of dominance",
        "Do concepts with longer lists have less dominant properties?",
        "Dominance d is the number of lists that hold the property of an average response. "
        "Earlier studies find d = b0 + b1 / s with a positive b1, where s is the mean list length. "
        "The fit is given for all concepts, and for those below and from the median coverage.",
        ("fits", "dominance"),
        ("lists", "as_observed"),
    ),
    Analysis(
        "agreement",
        "Agreement probability",
        "the analysis of agreement",
        "How much do people agree about each concept?",
        "p(a) is the chance that a property picked from one average person’s list is also in "
        "another’s. It is 1 when everyone lists the same. With groups, the property is picked from "
        "the comparison group and sought in the reference group, and a permutation test says "
        "whether the groups differ.",
        ("agreement", "common", "test", "overall"),
        (
            *AT_COMMON_T,
            "permutations",
            "simulate",
            "max_iterations",
            "moving_average",
            "repetitions",
        ),
    ),
    Analysis(
        "agreement-matrix",
        "Agreement between concepts",
        "the agreement matrix",
        "How often does a property of one concept turn up for another?",
        "Each cell is the chance that a property picked from a list for the column’s concept is "
        "in a list for the row’s concept. It is not symmetric. The diagonal is p(a) within a "
        "concept.",
        ("p_a", "p_a_eq"),
        ("as_observed", *AT_COMMON_T),
    ),
    Analysis(
        "compare",
        "Groups or studies compared",
        "the comparison of groups",
        "Do two groups, or two studies, describe the concepts differently?",
        "People agree more within a sample than between samples even when the groups are alike, "
        "so the difference is held against what shuffling participants between the groups gives. "
        "Richness is compared at equal coverage.",
        ("test", "overall", "richness", "richness_overall"),
        ("coverage", "permutations", "q", "replicates", *AT_COMMON_T),
        needs="groups",
    ),
    Analysis(
        "anova",
        "Concept type by condition",
        "the ANOVA",
        "Does agreement depend on the type of concept?",
        "An analysis of variance of p(a), with concepts as cases and their category as the type. "
        "A condition is a reference and a comparison group, written reference → comparison. With "
        "one group, only the types are compared.",
        ("anova", "means", "pairwise", "test", "overall"),
        ("independent", "permutations", *AT_COMMON_T),
        needs="types",
    ),
    Analysis(
        "correlate",
        "Correlation with ratings",
        "the correlations",
        "Does agreement go with a rating, such as concreteness?",
        "Pearson’s and Spearman’s correlation across concepts between p(a) and each rating scale, "
        "for each group.",
        ("correlations", "points"),
        AT_COMMON_T,
        needs="ratings",
    ),
    Analysis(
        "classify",
        "Classification of concept type",
        "the classification",
        "Can a concept’s type be told from its lists?",
        "Five classifiers predict each concept’s category from s and k, from p(a)^eq and from "
        "p(a). F1 runs from 0 to 1, and is measured on concepts that the classifier has not seen.",
        ("scores",),
        ("positive", *AT_COMMON_T),
        needs="types",
    ),
]
ANALYSES = {analysis.name: analysis for analysis in _ALL}
