"""Whole simulated studies: their short sittings, and how well plans and forecasts foresee them."""

import numpy as np

from benchmarks.common.coded_studies import print_table
from benchmarks.stopping.populations import FITTED, populations
from estimators.forecast import forecast
from estimators.likely_populations import likely_populations
from estimators.planning import Design, plan
from estimators.rehearsal import Rehearsal, Role
from estimators.simulation import Course
from estimators.stopping import Rule, RuleKind

PER_PARTICIPANT = 10
# shape, concepts, rule, participants at once, studies
STUDIES = [
    (FITTED, 30, RuleKind.ESTIMATE, 1, 40),
    (FITTED, 100, RuleKind.ESTIMATE, 10, 40),
    (FITTED, 60, RuleKind.ASSURED, 10, 40),
    ("log-normal", 60, RuleKind.ESTIMATE, 10, 20),
    ("geometric", 60, RuleKind.ESTIMATE, 10, 20),
]


def roles_of(shape, concepts, kind, seed):
    known = populations(shape)
    chosen = np.random.default_rng(seed).choice(len(known), concepts, replace=False)
    return [Role(known[index], Rule(kind)) for index in chosen]


def played(roles, concurrency, seed, budget=None, until=None):
    rehearsal = Rehearsal(roles, PER_PARTICIPANT, concurrency, budget, seed)
    for finished in rehearsal.play():
        if finished == until:
            break
    return rehearsal


def count_sittings():
    rows = []
    for concepts, concurrency in (30, 1), (30, 25), (120, 1), (120, 25):
        studies = [
            played(roles_of(FITTED, concepts, RuleKind.ESTIMATE, seed), concurrency, seed)
            for seed in range(5)
        ]
        figures = [
            (
                len(study.sittings),
                max(sum(study.lists) / PER_PARTICIPANT, *study.lists),
                sum(listed < PER_PARTICIPANT for listed in study.sittings),
            )
            for study in studies
        ]
        rows.append((concepts, concurrency, *(f"{mean:.0f}" for mean in np.mean(figures, axis=0))))
    columns = "concepts", "at once", "paid participants", "fewest for those lists", "short sittings"
    print_table("Short sittings", columns, rows)
    _compare_budgets()


def _compare_budgets():
    roles, rows = roles_of(FITTED, 120, RuleKind.ESTIMATE, 0), []
    for lists in 20, 25, 30:
        budget = len(roles) * lists // PER_PARTICIPANT
        equal = [role._replace(rule=Rule(RuleKind.FIXED, max_lists=lists)) for role in roles]
        studies = played(roles, 10, 0, budget), played(equal, 10, 0)
        true = [[end.true_coverage for end in study.outcomes()] for study in studies]
        rows.append((budget, *(f"{np.std(each):.3f}" for each in true)))
    columns = "budget", "sd of true coverage", "with equal lists"
    print_table("A budget for 120 concepts", columns, rows)


def check_forecasts():
    def foresee(roles, concurrency, seed, final):
        half = played(roles, concurrency, seed, until=final // 2)
        ahead = forecast(half.standings(), PER_PARTICIPANT, concurrency, seed).participants
        return [half.started + value for value in ahead]

    _check_ranges("The forecast half-way", foresee, share_of_studies=1)


def check_plans():
    def foresee(roles, concurrency, seed, final):
        rng = np.random.default_rng(seed + 1000)
        pilot = [Course(role.population, 10, rng).counts(10) for role in roles[:15]]
        design = Design(len(roles), 1, PER_PARTICIPANT, concurrency)
        likely = likely_populations(pilot, 300, rng)
        [found] = plan(likely, [roles[0].rule], design, known_from=len(pilot), seed=seed)
        return found.participants

    _check_ranges("The plan from a pilot of 15 concepts with 10 lists", foresee, 0.5)


def _check_ranges(title, foresee, share_of_studies):
    rows, everything = [], []
    for shape, concepts, kind, concurrency, studies in STUDIES:
        results = []
        for seed in range(int(studies * share_of_studies)):
            roles = roles_of(shape, concepts, kind, seed)
            final = len(played(roles, concurrency, seed).sittings)
            low, middle, high = foresee(roles, concurrency, seed, final)
            results.append((low <= final <= high, middle / final - 1, (high - low) / final))
        rows.append((shape, concepts, kind, concurrency, *_summary(results)))
        everything += results
    rows.append(("all", "", "", "", *_summary(everything)))
    columns = "populations", "concepts", "rule", "at once", "studies", "80% range holds"
    print_table(title, [*columns, "mean error", "width of the range"], rows)


def _summary(results):
    held, error, width = np.mean(results, axis=0)
    return len(results), f"{held:.0%}", f"{error:+.1%}", f"{width:.0%}"
