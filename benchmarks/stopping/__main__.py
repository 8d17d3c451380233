"""Stopping rules against known populations: python -m benchmarks.stopping [PART]..."""

import click

from benchmarks.stopping import backlog, rules, studies

PARTS = {
    "rules": rules.compare_rules,
    "assurance": rules.check_assurance,
    "sittings": studies.count_sittings,
    "plan": studies.check_plans,
    "forecast": studies.check_forecasts,
    "projection": backlog.check_projection,
    "server": backlog.replay_with_lagging_coder,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts):
    """Run the named parts, or all of them."""
    for part in parts or PARTS:
        PARTS[part]()


if __name__ == "__main__":
    main()
