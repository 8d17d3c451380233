from pathlib import Path

import click

from estimators.stopping import Rule, RuleKind
from satura.commands.arguments import dataset_argument
from satura.commands.console import progress_bar, say
from satura.commands.planning import RULES, SHARE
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
@click.option("--seed", type=int, default=0, help="Seeds the server’s assignment.")
def replay(
    dataset: Dataset,
    out: Path,
    target: float,
    rule: str,
    min_lists: int,
    concurrency: int,
    code_every: int,
    seed: int,
) -> None:
    """Play the recorded study in FILE through a real server, to see where it would have stopped."""
    from app.rehearsal.replay.playing import replay

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {out} cannot be made: {error.strerror}.") from error
    chosen = Rule(RuleKind(rule), target, min_lists=min_lists)
    with progress_bar("Replaying") as report:
        outcome = replay(dataset, out, chosen, concurrency, code_every, seed, report)
    states = ", ".join(f"{amount} {state}" for state, amount in outcome.states.most_common())
    say(
        f"{counted(outcome.participants, 'participant')} used {outcome.lists:,} of the "
        f"{outcome.recorded_lists:,} recorded lists. Samples: {states}. "
        f"The tables are in {out.resolve()}"
    )
