"""Text that keeps its styles through the edits of layout and assembly, with no offsets to mend."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from msgspec import Struct

from pagemill.document.inline import (
    PLAIN,
    Run,
    Style,
    clean_runs,
    clean_text,
    joined_runs,
    printable,
)

_WORD = re.compile(r"\S+")


class StyledText(Struct, frozen=True, gc=False):
    """A string, and the runs that spell it. Plain text has none, and is edited as a string."""

    text: str
    runs: tuple[Run, ...] = ()

    @classmethod
    def of(cls, runs: Iterable[Run]) -> Self:
        joined = tuple([run for run in runs if run.text])
        joined = tuple(joined_runs(joined)) if len(joined) > 1 else joined
        is_styled = any(run.styles or run.link for run in joined)
        return cls("".join([run.text for run in joined]), joined if is_styled else ())

    @classmethod
    def join(cls, texts: Iterable["StyledText"], separator: str = "") -> Self:
        """Joins the texts that are not empty. A space has the styles that both sides share."""
        parts = [each for each in texts if each.text]
        if len(parts) == 1:
            return cls(parts[0].text, parts[0].runs)
        if not any(each.runs for each in parts):
            return cls(separator.join([each.text for each in parts]))
        runs = list(parts[0].all_runs)
        for each in parts[1:]:
            shared = runs[-1].styles & each.all_runs[0].styles if separator == " " else PLAIN
            runs += (Run(separator, shared - {"formula"}), *each.all_runs)
        return cls.of(runs)

    @property
    def all_runs(self) -> tuple[Run, ...]:
        """The runs, with one for plain text too."""
        return self.runs or (Run(self.text),)

    def since(self, start: int) -> "StyledText":
        return self._spliced([(0, start, "")])

    def sub(self, pattern: re.Pattern[str], new: Callable[[re.Match[str]], str]) -> "StyledText":
        """Like `re.sub`. A replacement looks like the first character that it replaces."""
        if not self.runs:
            return StyledText(pattern.sub(new, self.text))
        found = ((match, new(match)) for match in pattern.finditer(self.text))
        return self._spliced([(*match.span(), text) for match, text in found if text != match[0]])

    def respelled(self, text: str) -> "StyledText":
        """Gives each character of `text` the look of the one at its place, or of the last one."""
        if not self.runs:
            return StyledText(text)
        runs, start = [], 0
        for run in self.runs:
            end = start + len(run.text)
            runs.append(
                Run(text[start : end if end < len(self.text) else None], run.styles, run.link)
            )
            start = end
        return StyledText.of(runs)

    def cleaned(self) -> "StyledText":
        """Applies `clean_text`."""
        text = clean_text(self.text)
        if not self.runs or text == self.text:
            return StyledText(text, self.runs)
        cleaned = StyledText.of(clean_runs(self.runs))
        # An accent may be in another run than its letter, with which it is still to be composed.
        return cleaned if cleaned.text == text else cleaned.sub(_WORD, lambda m: printable(m[0]))

    def without(self, style: Style) -> "StyledText":
        if not self.runs:
            return self
        return StyledText.of(Run(run.text, run.styles - {style}, run.link) for run in self.runs)

    def _spliced(self, edits: Sequence[tuple[int, int, str]]) -> "StyledText":
        """Replaces ranges of the text, which are in order and apart."""
        runs, pending = [], list(reversed(edits))
        done = end = 0
        for run in self.all_runs:
            end += len(run.text)
            text = ""
            while pending and pending[-1][0] < end:
                start, stop, new = pending.pop()
                text, done = text + self.text[done:start] + new, stop
            runs.append(Run(text + self.text[done:end], run.styles, run.link))
            done = max(done, end)
        return StyledText.of(runs)
