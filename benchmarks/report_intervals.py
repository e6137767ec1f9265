"""Simulate outlets of known lean: measure interval coverage, false alerts and power.

python benchmarks/report_intervals.py
"""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from kcdwatch.report.analysis.shifts import EARLIER_DAYS, RECENT_DAYS, find_shift
from kcdwatch.report.analysis.statistics import LeanSample, estimate_mean_lean
from kcdwatch.store.alerts import ALERT_COOLDOWN

FIRST_DAY = 739_000
TOPICS = 40


@dataclass(frozen=True)
class SimulatedOutlet:
    """`day_share` and `story_share` are parts of the variance of an article's score."""

    articles: int
    days: int
    day_share: float = 0
    story_share: float = 0
    # An article's lean is tanh(center + spread * score): a large center makes it skewed.
    center: float = 0.1
    spread: float = 0.3

    @property
    def lean(self) -> float:
        scores, weights = np.polynomial.hermite_e.hermegauss(60)
        return float(np.average(np.tanh(self.center + self.spread * scores), weights=weights))

    def draw_sample(self, rng: np.random.Generator) -> LeanSample:
        """A story has five articles on average, within four days. 70% get its topic, and
        85% are assigned to it."""
        story_count = max(1, self.articles // 5)
        story = rng.integers(story_count, size=self.articles)
        day = rng.integers(self.days, size=self.articles)
        topic = rng.integers(TOPICS, size=self.articles)
        assigned_story = np.zeros_like(story)
        if self.story_share:
            assigned_story = np.where(np.arange(len(day)) % 20 < 17, story + 1, 0)
            day = rng.integers(self.days - 3, size=story_count)[story] + rng.integers(
                4, size=len(day)
            )
            story_topic = rng.integers(TOPICS, size=story_count)[story]
            topic = np.where(rng.random(len(day)) < 0.7, story_topic, topic)
        score = (
            np.sqrt(self.day_share) * rng.normal(size=self.days)[day]
            + np.sqrt(self.story_share) * rng.normal(size=story_count)[story]
            + np.sqrt(1 - self.day_share - self.story_share) * rng.normal(size=len(day))
        )
        first_day = FIRST_DAY + rng.integers(28)
        return LeanSample(
            np.tanh(self.center + self.spread * score), first_day + day, topic, assigned_story
        )


INTERVALS = {
    "5 articles in a month": SimulatedOutlet(5, 30),
    "10 articles in a month": SimulatedOutlet(10, 30),
    "10 articles, skewed": SimulatedOutlet(10, 30, center=1.0, spread=0.8),
    "10 articles in 3 days, days 30%": SimulatedOutlet(10, 3, day_share=0.3),
    "10 articles on 2 stories, stories 30%": SimulatedOutlet(10, 14, story_share=0.3),
    "30 articles in 1 day, days 30%": SimulatedOutlet(30, 1, day_share=0.3),
    "40 articles in 2 days, days 30%": SimulatedOutlet(40, 2, day_share=0.3),
    "70 articles in a week, days 30%": SimulatedOutlet(70, 7, day_share=0.3),
    "70 articles in a week, stories 30%": SimulatedOutlet(70, 7, story_share=0.3),
    "300 articles in a month": SimulatedOutlet(300, 30),
    "300 articles in a month, days 50%": SimulatedOutlet(300, 30, day_share=0.5),
    "300 articles in a month, stories 50%": SimulatedOutlet(300, 30, story_share=0.5),
    "2,000 in a year, days 20%, stories 30%": SimulatedOutlet(2000, 365, 0.2, 0.3),
}


# Each is tested daily for a year from its first day, which includes short baselines.
ALERTS = {
    "1 article a day": SimulatedOutlet(365, 365),
    "1 a day, skewed": SimulatedOutlet(365, 365, center=1.0, spread=0.8),
    "3 a day, stories 50%": SimulatedOutlet(1100, 365, story_share=0.5),
    "10 a day": SimulatedOutlet(3650, 365),
    "10 a day, days 20%, stories 30%": SimulatedOutlet(3650, 365, 0.2, 0.3),
}


def measure_coverage(
    outlet: SimulatedOutlet, trial_count: int, seed: int = 0
) -> tuple[float, float, float]:
    """Return the interval's coverage, that of Student's interval, and the mean margin."""
    from scipy.stats import t

    rng = np.random.default_rng(seed)
    samples = [outlet.draw_sample(rng) for _ in range(trial_count)]
    columns = (
        np.concatenate([getattr(sample, name) for sample in samples]) for name in vars(samples[0])
    )
    means = estimate_mean_lean(
        LeanSample(*columns), np.repeat(np.arange(trial_count), outlet.articles)
    )
    error = abs(means.mean - outlet.lean)
    student_margin = np.array([sample.lean.std(ddof=1) for sample in samples]) / np.sqrt(
        outlet.articles
    )
    student_margin *= t.ppf(0.975, outlet.articles - 1)
    return np.mean(error <= means.margin), np.mean(error <= student_margin), means.margin.mean()


def count_false_alerts(outlet: SimulatedOutlet, years: int, seed: int = 0) -> tuple[float, float]:
    """Return a steady outlet's alerts per year, and days per year with a reported shift."""
    rng = np.random.default_rng(seed)
    alert_count = shifted_day_count = 0
    for _ in range(years):
        sample, last_alert_days = outlet.draw_sample(rng), {True: 0, False: 0}
        for day in range(sample.day.min(), sample.day.max() + 1):
            shift = find_shift(sample, date.fromordinal(day))
            if shift.status == "shifted":
                shifted_day_count += 1
                if day - last_alert_days[shift.change > 0] > ALERT_COOLDOWN.days:
                    alert_count, last_alert_days[shift.change > 0] = alert_count + 1, day
    return alert_count / years, shifted_day_count / years


def measure_power(outlet: SimulatedOutlet, change: float, trial_count: int, seed: int = 0) -> float:
    """Return how often a step of `change` after EARLIER_DAYS is detected in RECENT_DAYS."""
    rng = np.random.default_rng(seed)
    detections = 0
    for _ in range(trial_count):
        sample = outlet.draw_sample(rng)
        start = int(sample.day.min()) + EARLIER_DAYS
        shifted_sample = replace(sample, lean=sample.lean - change * (sample.day >= start))
        days = map(date.fromordinal, range(start + RECENT_DAYS - 1, start, -1))
        detections += any(find_shift(shifted_sample, day).status == "shifted" for day in days)
    return detections / trial_count


def main() -> None:
    print("| outlet | holds | Student's interval holds | mean margin |\n|---|---|---|---|")
    for name, outlet in INTERVALS.items():
        coverage, student_coverage, margin = measure_coverage(outlet, 2000)
        print(f"| {name} | {coverage:.1%} | {student_coverage:.1%} | {margin:.2f} |")
    print(
        "\n| outlet | false alerts a year | days shown | finds 0.1 | 0.2 | 0.4 |\n"
        + "|---" * 6
        + "|"
    )
    for name, outlet in ALERTS.items():
        alert_count, shifted_day_count = count_false_alerts(outlet, 40)
        detections = " | ".join(
            f"{measure_power(outlet, change, 100):.0%}" for change in (0.1, 0.2, 0.4)
        )
        print(
            f"| {name} | {alert_count:.2f} | {shifted_day_count:.2f} | {detections} |", flush=True
        )


if __name__ == "__main__":
    main()
