import pytest

from kcdwatch.cues.quotation import has_quotation


@pytest.mark.parametrize(
    "paragraph",
    [
        'The senator called it "a disgrace" on Monday.',
        "The senator called it “a disgrace” on Monday.",
        "The senator called it 'a disgrace' on Monday.",
        "The senator called it ‘a disgrace’ on Monday.",
        "She said: ‘We can’t win, and we won’t try.’",
        "“We will go on fighting, for as long as it takes.",
        'and that is why we will vote against it."',
        "``We will win,'' he said.",
        "''We will win,'' he said.",
        "'$5 billion is enough,' she said.",
        "'[We] will win,' she said.",
        "‘...and so we voted no,’ he wrote.",
        "He promised '2 million jobs' in 2016.",
        '"2024 is our year," she said.',
    ],
)
def test_quotation_marks(paragraph):
    assert has_quotation(paragraph)


@pytest.mark.parametrize(
    "paragraph",
    [
        "",
        "The Senate voted on Monday.",
        "The senator's aides didn't know the voters' mood.",
        "The senator’s aides didn’t know the voters’ mood.",
        "O’Rourke’s donors’ patience wore thin.",
        "In the '90s the states' budgets grew.",
        "Since ‘08 the banks’ profits have doubled.",
        "Rock 'n' roll was the parents' music.",
        "Give 'em the workers' vote.",
        "The University of Hawai‘i raised its students’ fees.",
        "Mr. Sanders‘ aides met Mr. Obama‘s.",
        'A 12" pipe burst under the Capitol.',
        "He is 6'2\" tall.",
    ],
)
def test_apostrophes_and_inches(paragraph):
    assert not has_quotation(paragraph)
