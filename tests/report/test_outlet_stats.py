from datetime import UTC, datetime

import pytest
from pytest import approx

from kcdwatch.types import ArticleState


def test_documented_fields_have_expected_values(report_database):
    for lean, hyperpartisan in ((-0.8, 0.9), (-0.6, 0.6), (0.0, 0.5), (0.6, 0.1)):
        report_database.add_article("Alpha", lean, hyperpartisan=hyperpartisan)
    report_database.add_article("Alpha")
    report_database.add_article("Alpha", "not_political")
    report_database.add_article("Alpha", state=ArticleState.TEASER)
    report_database.execute_sql(
        f"UPDATE articles SET state = 'duplicate' WHERE id = {report_database.add_article('Alpha')}"
    )
    [alpha] = report_database.get_report()["outlets"]
    assert (alpha["outlet"], alpha["articles"], alpha["classified"]) == ("Alpha", 7, 4)
    assert (alpha["lean"], alpha["lean_low"], alpha["lean_high"]) == (approx(-0.2), None, None)
    assert alpha["shares"] == {"left": 0.5, "center": 0.25, "right": 0.25}
    assert alpha["hyperpartisan_share"] == 0.5
    reasons = ("pending", "not_political", "teaser", "duplicate")
    assert alpha["statuses"] == {"classified": 4} | dict.fromkeys(reasons, 1)


def test_outlets_are_sorted_by_lean_with_verdicts_and_flags(report_database):
    report_database.add_daily_articles("Known", 0.5, range(20))
    report_database.add_daily_articles("Alpha", -0.5, range(20))
    report_database.add_article("Abc", 0.0, url="https://abcnews.go.com/Politics/story")
    report_database.add_article("Walled", state=ArticleState.TEASER)
    report = report_database.get_report()
    alpha, known, abc, paywalled = report["outlets"]
    assert [outlet_stats["verdict"] for outlet_stats in report["outlets"]] == [
        "left",
        "right",
        None,
        None,
    ]
    assert -0.65 < alpha["lean_low"] < -0.5 < alpha["lean_high"] < -0.35
    assert alpha["model_error"] == approx(1.96 * (0.1**2 + 0.3**2 / 20) ** 0.5)
    assert [outlet_stats["training_articles"] for outlet_stats in (alpha, abc, known)] == [
        0,
        90,
        120,
    ]
    assert (paywalled["lean"], paywalled["mostly_paywalled"], alpha["mostly_paywalled"]) == (
        None,
        True,
        False,
    )
    notes = " ".join(report["notes"])
    assert (
        "free part: Walled." in notes and "(under 5): Abc." in notes and "57% of articles" in notes
    )


def test_an_outlet_without_urls_is_matched_by_name(report_database):
    report_database.add_article("Known", 0.1, url=None)
    assert report_database.get_outlet("known")["training_articles"] == 120


def test_cues_entities_and_walks(report_database):
    ann, bob = "Ann → is from → Ohio", "Bob → is from → Iowa"
    first = {"negative": True, "entities": ["Ann", "Bob"], "tenses": ["past simple"]}
    second = {"quoted": True, "entities": ["Ann"], "tenses": ["past simple", "going-to future"]}
    report_database.add_article(
        "Alpha",
        0.1,
        nodes=[first | {"walks": [(ann, 0.5), (bob, 0.2), ("Ann → knows → Bob", 0.1)]}, second],
    )
    report_database.add_article(
        "Alpha", 0.1, nodes=[{"entities": ["Ann"], "walks": [(ann, 0.3), (ann, 0.3)]}, {}]
    )
    report_database.add_article("Beta", 0.1, nodes=[{"negative": True}])
    alpha = report_database.get_outlet("alpha")
    cues = alpha["cues"]
    assert (cues["paragraphs"], cues["negative_share"], cues["quotation_share"]) == (4, 0.25, 0.25)
    tenses = {tense: share for tense, share in cues["tense_shares"].items() if share}
    assert tenses == {"past simple": 0.5, "going-to future": 0.25}
    assert alpha["other_outlets_cues"]["negative_share"] == 1
    fields = ("entity", "articles", "paragraphs", "negative_share", "above_own")
    assert [tuple(map(entity.get, fields)) for entity in alpha["top_entities"]] == [
        ("Ann", 2, 3, approx(1 / 3), approx(1 / 3 - 0.25)),
        ("Bob", 1, 1, 1, 0.75),
    ]
    assert alpha["top_walks"] == [{"walk": ann, "articles": 2}, {"walk": bob, "articles": 1}]


def test_an_article_counts_under_the_topic_of_most_of_its_text(report_database):
    long = {
        "topic": "border wall",
        "text": "A paragraph that is longer than the two others together.",
    }
    report_database.add_article("Alpha", 0.4, nodes=[{}, long, {}])
    report_database.add_daily_articles("Alpha", -0.2, range(2))
    topics = [
        (topic["topic"], topic["classified"], topic["lean"])
        for topic in report_database.get_outlet("alpha")["top_topics"]
    ]
    assert topics == [("tax budget", 2, approx(-0.2)), ("border wall", 1, approx(0.4))]


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("month", [("2024-03-01", 2, 0.2), ("2024-04-01", 1, 0.8)]),
        ("week", [("2024-02-26", 1, 0.1), ("2024-03-25", 1, 0.3), ("2024-04-01", 1, 0.8)]),
    ],
)
def test_trends_use_utc_and_exclude_undated_imports(report_database, by, expected):
    for lean, timestamp in ((0.1, (3, 1)), (0.3, (3, 31, 23, 59, 59, 999999)), (0.8, (4, 1))):
        report_database.add_article("Alpha", lean, day=datetime(2024, *timestamp, tzinfo=UTC))
    report_database.add_article("Alpha", -1, day=None)
    report = report_database.get_report("--by", by)
    trend = report["outlets"][0]["trend"]
    assert [
        (item["start"], item["classified"], round(item["lean"], 9)) for item in trend
    ] == expected
    assert (report["first_day"], report["last_day"]) == ("2024-03-01", "2024-04-01")
    assert "in no trend: 1 article." in " ".join(report["notes"])


def test_extreme_articles_have_passages_with_matching_pull(report_database):
    pulls = [{"pull": pull, "text": f"At {pull}."} for pull in (-0.2, 0.9, -0.01, -0.7, -0.4)]
    ids = [report_database.add_article("Alpha", lean) for lean in (-0.1, -0.5, 0.3, -0.4)]
    leftmost_id = report_database.add_article("Alpha", -0.9, nodes=pulls)
    alpha = report_database.get_outlet("alpha")
    assert [article["id"] for article in alpha["most_left"]] == [leftmost_id, ids[1], ids[3]]
    assert [article["url"] for article in alpha["most_right"]] == ["https://alpha.com/news/3"]
    passages = [(item["paragraph"], item["text"]) for item in alpha["most_left"][0]["passages"]]
    assert passages == [(1, "At -0.2."), (4, "At -0.7."), (5, "At -0.4.")]


def test_comparison_reports_differences(report_database):
    for outlet, border, negative in (("Alpha", -0.7, True), ("Beta", 0.7, False)):
        node = {"topic": "border wall", "entities": ["Ann"], "negative": negative}
        report_database.add_daily_articles(outlet, border, range(30), nodes=[node])
        report_database.add_daily_articles(
            outlet, 0, range(30), nodes=[{"entities": ["Bob", outlet]}]
        )
    [pair] = report_database.get_report("--outlet=beta", "--outlet=alpha")["comparisons"]
    assert (pair["first"], pair["second"], pair["lean"]["difference"]) == (
        "Alpha",
        "Beta",
        approx(0.7),
    )
    assert 0 < pair["lean"]["low"] < 0.7 < pair["lean"]["high"]
    assert (pair["topics"][0]["name"], pair["topics"][0]["difference"]) == (
        "border wall",
        approx(1.4),
    )
    assert {difference["name"]: difference["difference"] for difference in pair["entity_tone"]} == {
        "Ann": -0.5,
        "Bob": 0.5,
    }
    assert {
        difference["name"]: difference["difference"] for difference in pair["entity_coverage"]
    } == {
        "Alpha": -0.5,
        "Beta": 0.5,
    }


@pytest.mark.parametrize(
    ("lean", "words"), [(0.02, "no clear"), (0.2, "within the model's"), (0.6, "beyond both")]
)
def test_difference_verdict_includes_model_error(report_database, lean, words):
    report_database.add_daily_articles("Alpha", 0, range(30))
    report_database.add_daily_articles("Beta", lean, range(30))
    assert (
        words
        in report_database.get_report("--outlet=alpha", "--outlet=beta")["comparisons"][0][
            "verdict"
        ]
    )


def test_models_are_not_mixed_and_larger_coverage_is_noted(report_database):
    old = report_database.add_daily_articles("Alpha", -0.5, range(4), model="earlier")
    report_database.save_label(old[0], 0.5)
    report = report_database.get_report()
    [alpha] = report["outlets"]
    assert (alpha["classified"], alpha["lean"], alpha["other_model_only"]) == (1, approx(0.5), 3)
    assert "(4 articles against 1). To see its labels, add --model earlier" in report["notes"][1]
    earlier = report_database.get_report(model="earlier")
    assert earlier["outlets"][0]["lean"] == approx(-0.5)
    assert "was not measured, so no verdict" in " ".join(earlier["notes"])
    assert "--model" not in " ".join(earlier["notes"])


def test_a_model_with_other_labels_has_no_lean_in_any_format(report_database):
    report_database.register_model("moods", ("calm", "angry"))
    for angry in (0.9, 0.8, 0.1, 0.7, 0.6):
        probabilities = {"angry": angry, "calm": 1 - angry}
        report_database.add_article(
            "Alpha", probabilities, model="moods", hyperpartisan=None, nodes=[{"pull": None}]
        )
    alpha = report_database.get_outlet("alpha", model="moods")
    assert alpha["shares"] == {"calm": 0.2, "angry": 0.8}
    assert (alpha["lean"], alpha["lean_low"], alpha["hyperpartisan_share"]) == (None, None, None)
    assert "80%" in report_database.get_stdout("report", "--outlet=alpha", model="moods")
    assert "80%" in report_database.get_stdout("report", "--format=html", model="moods")
    assert "angry (angry 90%, calm 10%)" in report_database.get_stdout("explain", 1, model="moods")
    record = report_database.export_rows(model="moods")[0]
    assert (record["p_angry"], "lean" in record) == (0.9, False)


def test_report_is_independent_of_batch_size(report_database, monkeypatch):
    for index in range(23):
        node = {
            "entities": [f"E{index % 4}"],
            "negative": index % 3 == 0,
            "walks": [(f"w{index % 5}", 1.0)],
        }
        report_database.add_article(
            ("Alpha", "Beta")[index % 2], index / 30, day=index, nodes=[node]
        )
    expected = report_database.get_report()
    monkeypatch.setattr("kcdwatch.store.selection.SUMMARY_BATCH_SIZE", 5)
    assert report_database.get_report() == expected
