"""The quiz. Each move names its question, so that making it twice does nothing more."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest

import numpy as np

from covidviz.scans.scan import Floats, Mask, Scan

_MOST_QUESTIONS = 8
_WARM = 0.5  # of a heat map's peak


@dataclass(frozen=True, eq=False)
class Question:
    """A scan to call, and its right answer."""

    load: Callable[[], Scan]
    label: str
    has_opacity: bool
    credit: str = ""


@dataclass(eq=False)
class Quiz:
    """The questions, and what each player has called so far."""

    questions: list[Question]
    number: int = 0  # of the question on screen
    # By question, then by player: whether they saw an opacity, or None if they couldn't say.
    calls: dict[int, dict[str, bool | None]] = field(default_factory=dict)

    @classmethod
    def drawn_from(cls, pool: Sequence[Question]) -> "Quiz":
        """With as many clear scans as others, as far as the pool has them."""
        shuffled = random.sample(pool, len(pool))
        kinds = ([x for x in shuffled if x.has_opacity is kind] for kind in (True, False))
        chosen = [x for x in chain(*zip_longest(*kinds)) if x][:_MOST_QUESTIONS]
        return cls(random.sample(chosen, len(chosen)))

    @property
    def on_last(self) -> bool:
        """Whether no question follows the one on screen."""
        return self.number == len(self.questions) - 1

    def call(self, number: int, player: str, opacity: bool | None) -> None:
        """A player's first call on a question stands."""
        self.calls.setdefault(number, {}).setdefault(player, opacity)

    def go_on(self, number: int) -> None:
        """To the next question, if `number` is still the one on screen."""
        if number == self.number and not self.on_last:
            self.number += 1

    def scores(self) -> dict[str, tuple[int, int]]:
        """For each player: right answers, and scans called."""
        scores: dict[str, tuple[int, int]] = {}
        for number, calls in self.calls.items():
            for player, opacity in calls.items():
                right, called = scores.get(player, (0, 0))
                scores[player] = right + (opacity == self.questions[number].has_opacity), called + 1
        return scores


def warmest_place(heat: Floats, lungs: Mask, *, upright: bool) -> str:
    """In words. The patient's right is the picture's left, and only a film is `upright`."""
    rows, columns = np.nonzero(lungs)
    warm = heat * (heat >= _WARM * heat.max())
    if warm[lungs].sum() <= warm.sum() / 2:
        return "outside the lungs"
    midline = round((columns.min() + columns.max()) / 2)
    right = warm[:, :midline].sum() / warm.sum()
    side = "the right lung" if right > 0.75 else "the left lung" if right < 0.25 else "both lungs"
    depth = (np.average(np.arange(len(warm)), weights=warm.sum(1)) - rows.min()) / np.ptp(rows)
    parts = ("top", "middle", "base") if upright else ("front", "middle", "back")
    return f"at the {parts[int(np.clip(3 * depth, 0, 2))]} of {side}"
