"""Each command that ends by itself, at two sizes: python -m benchmarks.library.commands"""

from benchmarks.common import meter
from benchmarks.common.printing import print_table, seconds
from benchmarks.common.two_sizes import size_in_words, size_options, study_folder

LINES = """\
--help
estimate responses.csv
estimate responses.csv --bootstrap 200 --figure coverage.png
curves responses.csv
richness responses.csv
norms responses.csv
split-half responses.csv
earlier-norms responses.csv --earlier responses.csv
clusters responses.csv
similarity responses.csv
similarity responses.csv --out similarity
dominance responses.csv
agreement responses.csv
agreement-matrix responses.csv
compare groups.csv
anova responses.csv
correlate responses.csv --ratings ratings.csv
classify responses.csv
report responses.csv
publish responses.csv --title T --licence L --citation C --personal keep
suggest responses.csv uncoded.csv
simulate responses.csv
plan responses.csv
replay coded.csv --out replayed
import responses.csv --new-study A --data imported
prime responses.csv --data imported
export estimates --data data
export responses --data data
export workbook --data data
archive --data data
unarchive study-archive.zip --data unarchived
backup backup.db --data data
restore backup.db --data restored
migrate --data data
""".splitlines()
# Later lines need what these write.
_NEVER_INTERRUPTED = ("import", "archive", "backup")


def measure(concept_count, lines, limit):
    with study_folder(concept_count) as folder:
        return [
            meter.run(
                line.split(),
                folder,
                terminal=True,
                limit=None if line.startswith(_NEVER_INTERRUPTED) else limit,
            )
            for line in lines
        ]


def main():
    options = size_options(__doc__)
    options.add_argument("--limit", type=float, default=15, help="seconds before Ctrl-C")
    options.add_argument("--only", nargs="+", metavar="COMMAND")
    chosen = options.parse_args()
    lines = [line for line in LINES if not chosen.only or line.split()[0] in chosen.only]
    by_size = [measure(size, lines, chosen.limit) for size in chosen.concepts]
    print_table(
        ["command", *map(size_in_words, chosen.concepts), "longest silence"],
        [
            [
                f"`{line}`",
                *(f"{'over ' * cost.interrupted}{seconds(cost.cpu)}" for cost in costs),
                seconds(max(cost.silence for cost in costs)),
            ]
            for line, *costs in zip(lines, *by_size, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
