"""Presidents, vice presidents, cabinets and governors."""

from pathlib import Path

from kcdwatch.training.graph.builder import GraphBuilder
from kcdwatch.training.graph.sources.files import read_rows
from kcdwatch.training.graph.sources.states import STATES

OFFICES = {"prez": "president", "viceprez": "vice president"}
# Earlier vice presidents and cabinets are seldom in the news, and their namesakes are.
VICE_PRESIDENTS_SINCE = "1969"
CABINETS = {
    "Clinton": "Bill Clinton",
    "George W. Bush": "George W. Bush",
    "Obama": "Barack Obama",
    "Trump": "Donald Trump",
}
# Maps a word of the secretary's title to the department.
DEPARTMENTS = {
    "State": "State Department",
    "Treasury": "Treasury Department",
    "Defense": "Defense Department",
    "Attorney": "Justice Department",
    "Interior": "Interior Department",
    "Agriculture": "Agriculture Department",
    "Commerce": "Commerce Department",
    "Labor": "Labor Department",
    "Health": "Department of Health and Human Services",
    "Housing": "Department of Housing and Urban Development",
    "Transportation": "Transportation Department",
    "Energy": "Energy Department",
    "Education": "Education Department",
    "Affairs": "Department of Veterans Affairs",
    "Homeland": "Department of Homeland Security",
}


def add_presidents(builder: GraphBuilder, data_directory: Path) -> None:
    for office in OFFICES.values():
        builder.add_entity(office)
    for row in reversed(read_rows(data_directory, "executive.json")):
        ids, names = row["id"], row["name"]
        terms = [
            term
            for term in row["terms"]
            if term["type"] == "prez" or term["start"] >= VICE_PRESIDENTS_SINCE
        ]
        if not terms:
            continue
        full_name = " ".join(names[part] for part in ("first", "middle", "last") if part in names)
        name = (
            builder.by_bioguide.get(ids.get("bioguide"))
            or ids.get("wikipedia")
            or builder.canonical_names.get(full_name)
            or f"{names.get('nickname', names['first'])} {names['last']}"
        )
        builder.add_person(name, [name, full_name], names["last"])
        builder.set_party(name, terms[-1]["party"])
        for term in terms:
            builder.add_fact(name, "held_office", OFFICES[term["type"]])


def add_cabinets(builder: GraphBuilder, data_directory: Path) -> None:
    """Add department heads, except acting ones.

    The party column of cabinet_to_2020.csv is the president's party, so it is ignored.
    """
    for row in read_rows(data_directory, "cabinet_to_2020.csv"):
        president = CABINETS.get(row["Administration"].strip())
        if president and row["SenateVotesFor"] != "acting":
            _add_appointment(builder, president, row["Name"], row["Department"])
    for row in read_rows(data_directory, "cabinet_2025.jsonl"):
        if name := _add_appointment(builder, "Donald Trump", row["name"], row["role"]):
            builder.set_party(name, row["party"])


def _add_appointment(
    builder: GraphBuilder, president: str, spelling: str, title: str
) -> str | None:
    department = next((DEPARTMENTS[word] for word in title.split() if word in DEPARTMENTS), None)
    if department is None:
        return None
    name = builder.resolve_person(spelling.strip())
    builder.add_fact(president, "appoint", name)
    builder.add_fact(name, "led", department)
    return name


def add_governors(builder: GraphBuilder, data_directory: Path) -> None:
    builder.add_entity("governor")
    for row in read_rows(data_directory, "governors.jsonl"):
        name = builder.resolve_person(row["name"], STATES[row["state"]])
        builder.add_fact(name, "held_office", "governor")
        builder.add_fact(name, "from", STATES[row["state"]])
        builder.set_party(name, row["party"])
