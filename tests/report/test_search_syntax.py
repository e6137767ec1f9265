import pytest


@pytest.fixture
def search(report_database):
    for title, *paragraphs in [
        ("A", "Talks on Gaza."),
        ("B", "Aid for Gaza.", "A famine warning."),
        ("C", "Israel votes on a cease-fire."),
        ("D", "Tea or coffee."),
    ]:
        report_database.add_article("X", 0.1, title=title, nodes=[{"text": t} for t in paragraphs])

    def get_matching_titles(query):
        return "".join(row["title"] for row in report_database.export_rows(f"--words={query}"))

    return get_matching_titles


def test_operators(search):
    expected = {
        "gaza -famine": "A",
        "gaza NOT famine": "A",
        "gaza !famine": "A",
        '"tea or coffee"': "D",
        'gaza -"famine warning"': "A",
        "gaza AND famine": "B",
        "gaza - famine": "B",
        "-gaza": "CD",
        "gaza OR israel": "ABC",
        "gaza|israel": "ABC",
        "gaza OR israel -fam*": "AC",
        "(gaza famine) OR israel": "BC",
        "-(gaza OR israel)": "D",
        "cease-fire": "C",
        'tea "OR" coffee': "D",
    }
    assert {query: search(query) for query in expected} == expected


@pytest.mark.parametrize("query", ["gaza OR", "OR gaza", "(gaza OR)", "NOT", "(" * 999 + "a"])
def test_malformed_query_is_usage_error(report_database, query):
    result = report_database.run_cli("export", f"--words={query}")
    assert (result.exit_code, result.stderr[:14]) == (2, "error: --words")


@pytest.mark.parametrize("query", ["gaza or israel", "gaza not famine", "gaza w/5 aid", "a NEAR b"])
def test_unsupported_operator_is_not_searched_as_a_word(report_database, query):
    result = report_database.run_cli("export", f"--words={query}")
    assert result.exit_code == 2 and "not an operator" in result.stderr
