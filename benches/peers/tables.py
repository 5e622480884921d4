"""Markdown tables."""

from collections.abc import Iterable


def print_table(columns: list[str], rows: Iterable[list[str]]) -> None:
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for cells in rows:
        print("|", " | ".join(cells), "|", flush=True)
