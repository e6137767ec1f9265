"""Simulate outlets with a planted framing, choice of subjects or blind spot, and look for it.

python benchmarks/story_statistics.py
"""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from kcdwatch.report.analysis.blind_spots import find_blind_spots
from kcdwatch.report.analysis.framing import estimate_framing
from kcdwatch.report.analysis.shift_causes import ShiftAttributor
from kcdwatch.report.analysis.shifts import EARLIER_DAYS, RECENT_DAYS, find_shift
from kcdwatch.report.analysis.statistics import LeanSample

FIRST_DAY = 739_000
STORY_STD, OUTLET_STD, INTERACTION_STD, ARTICLE_STD = 0.25, 0.15, 0.1, 0.15
TRIAL_COUNT = 500


@dataclass(frozen=True)
class FramingScenario:
    """Outlet 0 has the planted `framing` and `selection`, from `onset_day` on."""

    framing: float = 0
    # The increase in the log odds of covering a story, per standard deviation of its lean.
    selection: float = 0
    outlet_count: int = 10
    story_count: int = 200
    day_count: int = 30
    onset_day: int = 0
    outlet_std: float = 0

    def draw_samples(self, rng: np.random.Generator) -> dict[int, LeanSample]:
        story_leans = rng.normal(0, STORY_STD, self.story_count)
        story_days = rng.integers(self.day_count, size=self.story_count)
        log_odds = rng.normal(-1, 1, self.story_count)
        samples = {}
        for outlet in range(self.outlet_count):
            is_planted = (outlet == 0) & (story_days >= self.onset_day)
            outlet_log_odds = log_odds + is_planted * self.selection * story_leans / STORY_STD
            is_covered = rng.logistic(size=self.story_count) < outlet_log_odds
            counts = is_covered * rng.geometric(0.7, self.story_count)
            story = np.repeat(np.arange(self.story_count), counts)
            means = story_leans + is_planted * self.framing + rng.normal(0, self.outlet_std)
            means += rng.normal(0, INTERACTION_STD, self.story_count)
            lean = rng.normal(means[story], ARTICLE_STD)
            samples[outlet] = LeanSample(lean, FIRST_DAY + story_days[story], story % 40, story + 1)
        return samples


FRAMING_SCENARIOS = {
    "nothing": FramingScenario(),
    "framing +0.20": FramingScenario(framing=0.2),
    "left-leaning subjects": FramingScenario(selection=-2),
    "both": FramingScenario(0.2, -2),
    "both, 2 outlets": FramingScenario(0.2, -2, outlet_count=2),
    "both, 25 stories": FramingScenario(0.2, -2, story_count=25),
}
_HALF_YEAR = FramingScenario(
    story_count=2800,
    day_count=EARLIER_DAYS + RECENT_DAYS,
    onset_day=EARLIER_DAYS,
    outlet_std=OUTLET_STD,
)
SHIFT_SCENARIOS = {
    "framing -0.25": replace(_HALF_YEAR, framing=-0.25),
    "left-leaning subjects": replace(_HALF_YEAR, selection=-4),
    "both": replace(_HALF_YEAR, framing=-0.25, selection=-4),
    "left-leaning subjects, 2 outlets": replace(_HALF_YEAR, selection=-4, outlet_count=2),
}


def measure_framing(scenario: FramingScenario, trial_count: int) -> tuple[float, float, float]:
    """Return outlet 0's mean plain lean, mean framing, and the coverage of its interval."""
    rng = np.random.default_rng(0)
    results = []
    for _ in range(trial_count):
        samples = scenario.draw_samples(rng)
        estimate = estimate_framing(samples)[0]
        is_covered = abs(estimate.lean - scenario.framing) <= estimate.margin
        results.append((samples[0].lean.mean(), estimate.lean, is_covered))
    plain_lean, framing, coverage = np.mean(results, 0).tolist()
    return plain_lean, framing, coverage


def count_shift_causes(scenario: FramingScenario, trial_count: int) -> Counter[str]:
    """Count the cause given for outlet 0's shift, or its status if none was detected."""
    rng = np.random.default_rng(0)
    causes = Counter[str]()
    for _ in range(trial_count):
        samples = scenario.draw_samples(rng)
        shift = find_shift(samples[0], date.fromordinal(FIRST_DAY + scenario.day_count - 1))
        if shift.status == "shifted":
            attributor = ShiftAttributor(samples, shift.since.toordinal())
            causes[attributor.attribute_shift(0, shift.change).cause] += 1
        else:
            causes[shift.status] += 1
    return causes


@dataclass(frozen=True)
class CoverageScenario:
    """A month of 300 stories. The right outlets ignore story 1, which has `planted_size`."""

    outlets_per_side: int
    # The squared coefficient of variation of the outlets' interest in one story.
    dispersion: float
    # The right outlets have no output on a third of the days.
    has_outage: bool = False
    planted_size: int = 30

    def find_blind_spots(self, rng: np.random.Generator) -> set[int]:
        sides = np.repeat([0, 1, 2], self.outlets_per_side)
        output = rng.lognormal(0, 0.5, len(sides))
        story_sizes, story_days = 2 * rng.lognormal(0.5, 1, 301), rng.integers(1, 31, 301)
        story_sizes[1], story_days[1] = self.planted_size * 1.5, 30
        interest = rng.gamma(1 / self.dispersion, self.dispersion, (301, len(sides)))
        interest[1, sides == 2] = 0
        # Story 0 stands for the articles without one: half of the output.
        story_sizes[0], interest[0] = story_sizes[1:].sum(), 1
        counts = rng.poisson(story_sizes[:, None] * interest * output / output.sum())
        story, outlet = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), len(sides))
        day = np.where(story > 0, story_days[story], rng.integers(1, 31, len(story)))
        is_kept = ~(self.has_outage & (sides[outlet] == 2) & (day <= 10))
        return set(
            find_blind_spots(story[is_kept], outlet[is_kept], day[is_kept], sides[outlet][is_kept])
        )


COVERAGE_SCENARIOS = {
    "10 outlets a side": CoverageScenario(10, 0.5),
    "10 a side, with an outage": CoverageScenario(10, 0.5, has_outage=True),
    "10 a side, story of 60 articles": CoverageScenario(10, 0.5, planted_size=60),
    "3 a side, similar interests": CoverageScenario(3, 0.05),
    "3 a side, very unequal interests": CoverageScenario(3, 2),
}


def measure_blind_spots(scenario: CoverageScenario, trial_count: int) -> tuple[float, float]:
    """Return how often the planted blind spot is found, and how often any false one is."""
    rng = np.random.default_rng(0)
    results = [scenario.find_blind_spots(rng) for _ in range(trial_count)]
    power, false_rate = np.mean([(1 in result, bool(result - {1})) for result in results], 0)
    return power, false_rate


def main() -> None:
    print("| planted | plain lean | framing | interval holds it |\n" + "|---" * 4 + "|")
    for name, scenario in FRAMING_SCENARIOS.items():
        plain_lean, framing, coverage = measure_framing(scenario, TRIAL_COUNT)
        print(f"| {name} | {plain_lean:+z.3f} | {framing:+z.3f} | {coverage:.1%} |")
    outcomes = ("steady", "framing", "both", "subjects", "unknown")
    print(f"\n| planted | {' | '.join(outcomes)} |\n" + "|---" * 6 + "|")
    for name, scenario in SHIFT_SCENARIOS.items():
        causes = count_shift_causes(scenario, TRIAL_COUNT)
        print(f"| {name} | {' | '.join(str(causes[outcome]) for outcome in outcomes)} |")
    print("\n| outlets | finds the planted one | any false one |\n" + "|---" * 3 + "|")
    for name, coverage_scenario in COVERAGE_SCENARIOS.items():
        power, false_rate = measure_blind_spots(coverage_scenario, TRIAL_COUNT)
        print(f"| {name} | {power:.1%} | {false_rate:.1%} |")


if __name__ == "__main__":
    main()
