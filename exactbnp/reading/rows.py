"""The rows that count: those that the options choose, once no name among them is in doubt."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import filterfalse, islice

from exactbnp.errors import InputError
from exactbnp.reading import vocabulary
from exactbnp.reading.blocks import Block, blocks
from exactbnp.reading.cells import NotACountError, is_missing, is_number, quoted
from exactbnp.reading.grid import Row
from exactbnp.reading.options import Choice, Layout, as_patterns, listed, pattern
from exactbnp.reading.plan import Plan
from exactbnp.reading.vocabulary import folded, is_total

_EDGE_ROWS = 4  # summaries stand above or below the data


class Rows:
    """One pass over the data. `close` then weighs what was seen."""

    def __init__(self, plan: Plan, merge: bool = False) -> None:
        self.plan, self.table, self._merge = plan, plan.table, merge
        self._above: dict[int, str] = {}
        self._ignore, self._ignored = pattern(plan.options.ignore), set[str]()
        self._doubts: dict[str, tuple[Row, int, str]] = {}  # each name, with its first row, its column and the doubt
        self._first: list[Row] = []
        self._last: deque[Row] = deque(maxlen=_EDGE_ROWS)
        self._copies: set[tuple[str, ...]] = set()
        self._size = self._left_out = self._set_aside = 0

    def __iter__(self) -> Iterator[Block]:
        for block in blocks(self.table, self._is_ignored, self._merge):
            chosen = self._chosen(block)
            self._left_out += (sum(block.times) - sum(chosen.times)) or len(block.lines) - len(chosen.lines)
            for column in sorted(self.plan.names):
                chosen = self._without_doubts(chosen, column)
            if rows := range(len(chosen.lines)):
                self._size += len(rows)
                self._first = self._first or list(map(chosen.row, rows[:_EDGE_ROWS]))
                self._last += map(chosen.row, rows[-_EDGE_ROWS:])
                yield chosen

    def names(self, block: Block, columns: Sequence[int]) -> list[str]:
        """The name that some columns give to each row."""
        parts = [block.column(column) for column in columns] or [[""] * len(block.lines)]
        names = parts[0] if len(parts) == 1 else list(map(" ".join, zip(*parts, strict=True)))
        return folded("\n".join(names)).split("\n") if self.plan.options.merge_spellings else names

    def second_line(self, name: str, columns: Sequence[int]) -> int:
        named = (zip(block.lines, self.names(block, columns), strict=True) for block in Rows(self.plan))
        return next(islice((line for pairs in named for line, each in pairs if each == name), 1, None))

    def counts(self, block: Block, column: int) -> list[int]:
        return list(map(self.plan.numbers.__getitem__, block.column(column)))

    def refusal_of(self, fault: NotACountError) -> InputError:
        """The refusal of a cell that is no count, with its place."""
        plan, columns = self.plan, sorted(self.plan.frequency + self.plan.counts)
        found = (block.row(i) for block in Rows(plan) if fault.text in block.cells for i in range(len(block.lines)))
        row, column = next((row, i) for row in found for i in columns if row.cells[i] == fault.text)
        choices, name = [] if column in plan.frequency else list(fault.choices), row.cells[plan.names[0]]
        if fault.text and not fault.lost and not (is_number(fault.text) and plan.names[0] == column):
            rule = as_patterns([fault.text], f"{self.table.handle(column)}!=")
            choices.append(("leave out such rows", {"where": rule}))
            if len(plan.counts) > 1 and column in plan.counts:
                choices.append(("leave out that column", {"ignore": self.table.handle(column)}))
        elif name and sum(map(bool, row.cells)) == 1:
            choices.append(("the row is a note", self._without([name], plan.names[0])))
        elif not fault.text and plan.layout is Layout.RECORDS:
            choices.append(("leave out such rows", {"where": f"{self.table.handle(column)}!="}))
        if not self.table.header and row.line == self.table.head[0].line and not is_number(fault.text):
            choices.append(("that line is the header", {"header_line": row.line}))
        return self.table.error(row.line, column, str(fault), *choices)

    def _without(self, names: list[str], column: int) -> dict[str, object]:
        """The option that leaves out the rows with these names. --ignore would take some for those of columns."""
        if any(self.table.ignored_by(name) for name in names if "*" not in name):
            return {"where": as_patterns(names, f"{self.table.handle(column)}!=")}
        return {"ignore": as_patterns(names)}

    def _is_ignored(self, name: str) -> bool:
        if ignored := self._ignore.fullmatch(name) is not None:
            self._ignored.add(name)
        return ignored

    def _chosen(self, block: Block) -> Block:
        plan = self.plan
        for column in plan.names if plan.options.fill_down else ():
            for i in range(column, len(block.cells), block.stride):
                block.cells[i] = self._above[column] = block.cells[i] or self._above.get(column, "")
        for rule in plan.filters:
            block = block.without(rule.column, set(filterfalse(rule.passes, set(block.column(rule.column)))))
        if any(not (name.isdigit() and self.table.ignored_by(name)) for name in plan.options.ignore):
            for column in plan.names:
                block = block.without(column, set(filter(self._is_ignored, set(block.column(column)))))
        for rule in plan.demands:
            cells, title = block.column(rule.column), self.table.handle(rule.column)
            if failing := [cell for cell in dict.fromkeys(cells) if not rule.passes(cell)]:
                problem = f"the rows with {listed(map(quoted, failing))} may not count individuals of one species"
                without = ("leave them out", {"where": as_patterns(failing, f"{title}!=")})
                line = block.lines[cells.index(failing[0])]
                raise self.table.error(line, rule.column, problem, without, ("count them", {"where": f"{title}=*"}))
        keys = zip(*map(block.column, plan.once), strict=True)
        return block.only(map(self._is_original, keys)) if plan.once else block

    def _is_original(self, key: tuple[str, ...]) -> bool:
        original = key not in self._copies
        if not is_missing(key[0]):
            self._copies.add(key)
        return original

    def _without_doubts(self, block: Block, column: int) -> Block:
        """Set aside the rows of totals, and those whose name in this column is in doubt."""
        names = block.column(column)
        found = {name: self._doubt(name, column) for name in vocabulary.suspects(names, self.table.title(column))}
        found = {name: doubt for name, doubt in found.items() if doubt}
        for index, name in enumerate(names) if found else ():
            if name in found:
                if "\n" in name:
                    problem = f"the name {quoted(name)} runs over several lines; is a quote unmatched?"
                    raise self.table.error(block.lines[index], column, problem)
                self._set_aside += 1
                if len(self._doubts) < 1000:
                    self._doubts.setdefault(name, (block.row(index), column, found[name]))
        return block.without(column, found)

    def _doubt(self, name: str, column: int) -> str:
        plan = self.plan
        if is_total(name) and (plan.counts or name.lower() != "all") and name not in plan.options.keep:
            is_word = self.are_words and not (plan.counts and re.search("T(?i:otal)", name))
            return "" if is_word else "is not the sum of the other rows"
        if "\n" in name:
            return "runs over several lines"
        if column not in plan.species + plan.sites or (plan.keeps(name) and (name or column in plan.species[1:])):
            return ""
        if name in ("", "NA", "#N/A") or (is_missing(name) and not self.are_words):
            return "marks a missing name"
        if name == self.table.title(column) and not (is_number(name) or self.are_words):
            return "repeats the header"
        if name.startswith("#") and not (self.are_words or (plan.options.layout and self.table.header)):
            return "may be a comment"
        lump = column in plan.species and vocabulary.is_lump(name) and not self.are_words
        return "may not be a species" if lump else ""

    @cached_property
    def are_words(self) -> bool:
        """Whether the species are the words of a text, among which other, total and - are as good as any."""
        found = set[str]()
        for column in self.plan.species[-1:]:
            title = self.table.title(column).casefold()
            if title in vocabulary.WORD_TITLES or (title == "type" and self.table.matches("f")):  # as zipfR has it
                return True
            for block in blocks(self.table, lambda name: True):
                found |= vocabulary.FUNCTION_WORDS.intersection(block.column(column))
                if len(found) > 1:
                    return True
        return False

    def close(self, total: int) -> list[str]:
        """Refuse what is in doubt, given the sum of all the counts that were read; or else say what was left out."""
        plan, notes = self.plan, [f"Rows left out: {self._left_out:,}."] if self._left_out else []
        for name in plan.options.ignore:
            if not (self.table.ignored_by(name) or any(map(pattern([name]).fullmatch, self._ignored))):
                raise InputError(f"{quoted(name)} is to be ignored, but no row or column has that very name")
        for name, (row, _, _) in list(self._doubts.items()):
            if is_total(name) and self._set_aside == 1 and plan.counts and self._sum(row) == total:
                notes.append(f"The row {quoted(name)} is the sum of the others, and was left out.")
                del self._doubts[name]
        if plan.counts and not plan.frequency and self._size:
            self._question_edges(total)
        if self._doubts:
            name, (row, column, doubt) = min(self._doubts.items(), key=lambda each: is_total(each[0]))
            names = [name for name, each in self._doubts.items() if each[1] == column]
            problem = f"{quoted(name)} {doubt}" if name else "the name is missing"
            problem += f" (in doubt are {listed(map(quoted, names))})" if len(names) > 1 else ""
            kept = [each for each in names if each == name or not is_total(each)]
            keep: list[Choice] = [] if plan.frequency else [("count it", {"keep": as_patterns(kept)})]
            if not name and column not in plan.species[1:]:
                keep = [("it is that of the row above", {"fill_down": True})]
            raise self.table.error(row.line, column, problem, ("leave it out", self._without(names, column)), *keep)
        if not self._size:
            raise InputError("no row is left, once those that were not chosen are left out")
        return notes

    def _sum(self, row: Row) -> int:
        return sum(self.plan.numbers.if_count(row.cells[i]) or 0 for i in self.plan.counts)

    def _question_edges(self, total: int) -> None:
        plan, edges, first = self.plan, [*self._first, *self._last], self._first[0]
        column, named = (plan.species[-1:] or plan.names)[0], plan.species or plan.sites
        found = [(row, "may be a summary") for row in edges if named and vocabulary.is_summary(row.cells[column])]
        found = [each for each in found if not self.are_words]
        kinds = [vocabulary.kind_of_name(row.cells[column]) is vocabulary.Role.SPECIES for row in self._first]
        if kinds == [False, True, True, True] and 2 * self._sum(first) == total:
            found.append((first, "is the sum of the rows below"))
        # Small numbers add up by chance, above all if they are few or rise.
        telling = named and self._size > 4 and self._sum(first) > min(map(self._sum, edges))
        for below, row in enumerate(reversed(self._last) if named or not plan.options.layout else ()):
            total -= self._sum(row)
            if self._size - below > 3 and self._sum(row) == total >= (8 if telling else 100):
                found.append((row, "is the sum of the rows above"))
        name, counts = first.cells[column], plan.numbers
        units = plan.species and vocabulary.SAMPLING_UNITS.fullmatch(name) and not (plan.keeps(name) or self.are_words)
        if units and all(counts[first.cells[i]] >= counts[row.cells[i]] for row in edges for i in plan.counts):
            problem = "this seems to count the units sampled, and the rest incidences, which no model here is for"
            raise self.table.error(first.line, column, problem, ("it is a species", {"keep": as_patterns([name])}))
        for row, doubt in found:
            if not plan.keeps(row.cells[column]):
                self._doubts.setdefault(row.cells[column], (row, column, doubt))
