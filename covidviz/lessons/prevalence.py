"""What a test's error rates come to in a crowd in which few are ill."""

from dataclasses import dataclass

from covidviz.models.cards import Card

PATIENTS = 1000


@dataclass(frozen=True)
class ErrorRates:
    """How often a test is wrong or unsure."""

    false_alarms: float  # of the well: called present
    misses: float  # of the ill: called absent
    inconclusive: float = 0  # of all. Cards don't give it by class, so both are taken to share it
    scans: int = 0  # on which they were measured


def measured_rates(card: Card, split: str) -> ErrorRates | None:
    """A reading's, if its card has them."""
    names = ("clear_called_present", "finding_called_absent", "inconclusive")
    measured = card.headline(split)
    if measured is None or not {*names} <= measured.figures.keys():
        return None
    false_alarms, misses, inconclusive = (measured.figures[name].value for name in names)
    return ErrorRates(false_alarms, misses, inconclusive, measured.scans)


@dataclass(frozen=True)
class Crowd:
    """Whole patients, who add up to `PATIENTS`."""

    found: int
    ill_unsure: int
    missed: int
    false_alarms: int
    well_unsure: int
    cleared: int

    @property
    def ill(self) -> int:
        """Those with an opacity, however they were called."""
        return self.found + self.ill_unsure + self.missed

    @property
    def called_present(self) -> int:
        """Rightly or wrongly."""
        return self.found + self.false_alarms

    @property
    def called_absent(self) -> int:
        """Rightly or wrongly."""
        return self.missed + self.cleared


def crowd(rates: ErrorRates, prevalence: float) -> Crowd:
    """How a test sorts `PATIENTS`, of whom the share `prevalence` is ill."""

    def parted(count: int, error: float) -> tuple[int, int, int]:
        wrong = round(count * error)
        unsure = min(round(count * rates.inconclusive), count - wrong)
        return count - wrong - unsure, unsure, wrong

    ill = round(PATIENTS * prevalence)
    found, ill_unsure, missed = parted(ill, rates.misses)
    cleared, well_unsure, false_alarms = parted(PATIENTS - ill, rates.false_alarms)
    return Crowd(found, ill_unsure, missed, false_alarms, well_unsure, cleared)
