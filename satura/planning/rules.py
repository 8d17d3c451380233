"""A stopping rule from the options of a command or a Python call."""

from estimators.stopping import MAX_LISTS, Rule, RuleKind
from satura.errors import InputError


def rule_from(
    rule: str = Rule.kind,
    target: float = Rule.target,
    assurance: float = Rule.assurance,
    min_lists: int | None = None,
    max_lists: int | None = None,
) -> Rule:
    """The default minimum or maximum gives way to the one that was given."""
    if rule not in list(RuleKind):
        raise InputError(f"There is no rule “{rule}”. Choose from: {', '.join(RuleKind)}.")
    if any(lists not in (None, *range(2, MAX_LISTS + 1)) for lists in (min_lists, max_lists)):
        raise InputError(f"The minimum and maximum are whole numbers from 2 to {MAX_LISTS:,}.")
    most = int(max_lists or max(Rule.max_lists, min_lists or 0))
    fewest = int(min_lists or min(Rule.min_lists, most))
    if fewest > most:
        raise InputError(f"The minimum ({fewest}) cannot be above the maximum ({most}).")
    try:
        return Rule(RuleKind(rule), target, assurance, fewest, most)
    except ValueError as error:
        raise InputError(str(error)) from error
