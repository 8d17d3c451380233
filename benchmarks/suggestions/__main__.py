"""How good and how fast the suggestions are: `python -m benchmarks.suggestions [PART]...`."""

import click

from benchmarks.common.coded_studies import STUDIES
from benchmarks.suggestions.held_out import acceptance, accuracy
from benchmarks.suggestions.in_order import in_order
from benchmarks.suggestions.prior import FITTED_ON
from benchmarks.suggestions.speed import speed
from coding.acceptance import WORTH_A_GLANCE

PARTS = ("accuracy", "acceptance", "in-order", "speed")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--study", "studies", multiple=True, type=click.Choice(list(STUDIES)))
@click.option("--embeddings", metavar="MODEL", help="Used for accuracy and acceptance.")
@click.option("--floor", default=WORTH_A_GLANCE, help="The lowest probability on a screenful.")
def main(
    parts: tuple[str, ...], studies: tuple[str, ...], embeddings: str | None, floor: float
) -> None:
    parts, options = parts or PARTS, ("--embeddings", embeddings) if embeddings else ()
    if "accuracy" in parts:
        accuracy(studies or list(STUDIES), options)
    if "acceptance" in parts:
        acceptance(studies or ["CPN-120"], options)
    if "in-order" in parts:
        # Coding in order starts from the built-in ranker, so its own studies would flatter it.
        in_order(studies or [study for study in STUDIES if study not in FITTED_ON], floor)
    if "speed" in parts:
        speed()


if __name__ == "__main__":
    main()
