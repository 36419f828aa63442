"""Measurements as Markdown: a table for each section, with a column for each engine and size."""

import sys
from collections import defaultdict


class Results:
    def __init__(self):
        self._columns, self._targets = {}, {}
        self._sections = defaultdict(lambda: defaultdict(dict))

    def add(self, section, row, column, cell, target=""):
        print(f"{column} | {row} | {cell}", file=sys.stderr, flush=True)
        self._columns[column], self._targets[section, row] = None, target
        self._sections[section][row][column] = str(cell)

    def markdown(self):
        return "\n\n".join(self._table(section, rows) for section, rows in self._sections.items())

    def _table(self, section, rows):
        columns = [column for column in self._columns if any(column in cells for cells in rows.values())]
        lines = [[section, *columns, "Target"], ["---"] * (len(columns) + 2)]
        for row, cells in rows.items():
            lines.append([row, *(cells.get(column, "") for column in columns), self._targets[section, row]])
        if not any(self._targets[section, row] for row in rows):
            lines = [line[:-1] for line in lines]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def rounded(number):
    """To about as many digits as a run can repeat."""
    return f"{number:,.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


def duration(seconds):
    return f"{rounded(seconds)} s" if seconds >= 1 else f"{rounded(seconds * 1000)} ms"
