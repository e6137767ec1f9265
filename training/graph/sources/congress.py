"""Members of Congress and committees (unitedstates/congress-legislators), and Voteview's scores."""

import re
from collections.abc import Iterable
from itertools import dropwhile
from pathlib import Path

from kcdwatch.training.graph.builder import GraphBuilder
from kcdwatch.training.graph.sources.files import read_rows
from kcdwatch.training.graph.sources.states import STATES

CHAMBERS = {"sen": "Senate", "rep": "House of Representatives"}
# Former members are listed without dates, in the order in which they left. From Gabby Giffords
# (January 2012) on, they cover the years of the training articles.
FIRST_RECENT_MEMBER = "G000554"
CONGRESSES = range(114, 120)
# Thresholds on the absolute first-dimension DW-NOMINATE score.
PARTISAN, VERY_PARTISAN = 0.25, 0.5

_PARENTHETICAL = re.compile(r' \(.*?\)| ".*?"')
_COMMITTEE = re.compile(r"(House|Senate) (?:\w+ )*?Committee on (?:the )?(.+)")
# Common committee names that differ from the first part of the official name.
_SHORT_SUBJECTS = {
    "HSGO": "Oversight",
    "SSGA": "Homeland Security",
    "SSHR": "HELP",
    "HSHA": "Administration",
    "HSZS": "China",
}


def add_members(builder: GraphBuilder, data_directory: Path) -> None:
    """Add current members, then former ones newest first. The first gets a shared name."""
    for member in read_rows(data_directory, "legislators-current.json"):
        ids, names, terms = member["id"], member["name"], member["terms"]
        titles = [ids.get("wikipedia"), names.get("official_full"), ids.get("ballotpedia")]
        given_name = names.get("nickname") or names["first"]
        name = _add_member(builder, ids["bioguide"], titles, given_name, names["last"], terms[-1])
        for term in terms:
            builder.add_fact(name, "is_a_member_of", CHAMBERS[term["type"]])
            for number in CONGRESSES:
                year = 1787 + 2 * number
                if term["start"] < f"{year + 2}-01-03" and term["end"] > f"{year}-01-10":
                    builder.add_fact(f"{number}th Congress", "overlap_with", name)
    former_members = read_rows(data_directory, "legislators-historical.csv")
    recent_members = list(
        dropwhile(lambda row: row["bioguide_id"] != FIRST_RECENT_MEMBER, former_members)
    )
    for row in reversed(recent_members):
        titles = [row["wikipedia_id"], row["full_name"], row["ballotpedia_id"]]
        given_name = row["nickname"] or row["first_name"]
        name = _add_member(builder, row["bioguide_id"], titles, given_name, row["last_name"], row)
        builder.add_fact(name, "is_a_member_of", CHAMBERS[row["type"]])
    for number in CONGRESSES:
        builder.add_entity(f"{number}th Congress", aliases=[f"{number}th Congress"])


def _add_member(
    builder: GraphBuilder,
    bioguide: str,
    titles: Iterable[str | None],
    given_name: str,
    surname: str,
    term: dict[str, str],
) -> str:
    spellings = [_PARENTHETICAL.sub("", title).replace("_", " ") for title in titles if title]
    spellings.append(f"{given_name} {surname}")
    state = STATES[term["state"]]
    name = f"{spellings[0]} ({state})" if spellings[0] in builder.entities else spellings[0]
    builder.add_person(name, spellings, surname)
    builder.by_bioguide[bioguide] = name
    builder.add_fact(name, "from", state)
    builder.set_party(name, term["party"])
    return name


def add_committees(builder: GraphBuilder, data_directory: Path) -> None:
    """Add the House and Senate committees, except joint committees and subcommittees."""
    members = read_rows(data_directory, "committee-membership-current.json")
    for committee in read_rows(data_directory, "committees-current.json"):
        code = committee["thomas_id"]
        if not (match := _COMMITTEE.fullmatch(committee["name"])):
            continue
        chamber, subject = match.groups()
        name = f"{chamber} {_SHORT_SUBJECTS.get(code, subject.partition(',')[0])} Committee"
        builder.add_entity(
            name, aliases=[name, committee["name"], f"{chamber} {subject} Committee"]
        )
        builder.add_fact(name, "part_of", CHAMBERS["sen" if chamber == "Senate" else "rep"])
        for seat in members.get(code, ()):
            if person := builder.by_bioguide.get(seat["bioguide"]):
                is_chair = seat["party"] == "majority" and seat["rank"] == 1
                builder.add_fact(person, "led" if is_chair else "sits_on", name)


def add_voting_records(builder: GraphBuilder, data_directory: Path) -> None:
    for row in read_rows(data_directory, "voteview_HS119_members.csv"):
        person = builder.by_bioguide.get(row["bioguide_id"])
        if not (person and row["nominate_dim1"]) or builder.tails[person, "has_record"]:
            continue
        score = float(row["nominate_dim1"])
        side = "conservative" if score > 0 else "liberal"
        is_very_partisan = abs(score) >= VERY_PARTISAN
        record = f"a {'very ' * is_very_partisan}{side} voting record"
        if abs(score) < PARTISAN:
            record = "a centrist voting record"
        else:
            stance = "strongly_favor" if is_very_partisan else "favor"
            builder.add_fact(record, stance, f"{side} values")
            if not builder.has_stance(person, f"{side} values"):
                builder.add_fact(person, stance, f"{side} values")
        builder.add_entity(record)
        builder.add_fact(person, "has_record", record)
