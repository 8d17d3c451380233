from pathlib import Path

import click

from estimators.rounds.lookahead import Leaning
from estimators.stopping import Rule, RuleKind
from satura.commands.arguments import dataset_argument
from satura.commands.console import progress_bar, say
from satura.commands.planning import LEANINGS, RULES, SHARE
from satura.dataset import Dataset
from satura.errors import InputError
from satura.formats import counted


@click.command(context_settings={"show_default": True})
@dataset_argument
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The folder for responses.csv and estimates.csv.",
)
@click.option("--target", type=SHARE, default=Rule.target, help="Target coverage.")
@click.option("--rule", type=RULES, default=str(Rule.kind))
@click.option("--min-lists", type=click.IntRange(2), default=Rule.min_lists)
@click.option("--concurrency", type=click.IntRange(1, 200), default=4, help="Participants at once.")
@click.option(
    "--code-every",
    type=click.IntRange(1),
    default=1,
    help="The coder catches up after this many lists, and when nothing can be assigned.",
)
@click.option("--by-rounds", is_flag=True, help="Recruit in rounds, and code after each.")
@click.option("--leaning", type=LEANINGS, help="By rounds, towards fewer of them or less money.")
@click.option("--seed", type=int, default=0, help="Seeds the server’s assignment.")
def replay(
    dataset: Dataset,
    out: Path,
    target: float,
    rule: str,
    min_lists: int,
    concurrency: int,
    code_every: int,
    by_rounds: bool,
    leaning: str | None,
    seed: int,
) -> None:
    """Play the recorded study in FILE through a real server, to see where it would have stopped."""
    from app.rehearsal.replay.playing import replay

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {out} cannot be made: {error.strerror}.") from error
    chosen = Rule(RuleKind(rule), target, min_lists=min_lists)
    towards = Leaning(leaning or Leaning.BALANCED) if by_rounds or leaning else None
    with progress_bar("Replaying") as report:
        outcome = replay(dataset, out, chosen, concurrency, code_every, seed, report, towards)
    states = ", ".join(f"{amount} {state}" for state, amount in outcome.states.most_common())
    if outcome.rounds:
        minutes = sum(each.finished * each.minutes for each in outcome.rounds)
        say(f"It took {counted(outcome.rounds[-1].number, 'round')} and {minutes:,} paid minutes.")
    say(
        f"{counted(outcome.participants, 'participant')} used {outcome.lists:,} of the "
        f"{outcome.recorded_lists:,} recorded lists. Samples: {states}. "
        f"The tables are in {out.resolve()}"
    )
