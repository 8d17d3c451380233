import math


def print_table(columns, rows):
    for row in (columns, ["---"] * len(columns), *rows):
        cells = (f"{cell:,}" if isinstance(cell, int) else cell for cell in row)
        print("|", " | ".join(cells), "|")
    print(flush=True)


def percentile(values, share):
    return sorted(values)[math.ceil(share * len(values)) - 1]


def milliseconds(seconds):
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds * 1000:,.0f} ms"


def seconds(amount):
    return f"{amount:.2f} s" if amount < 10 else f"{amount:.0f} s"
