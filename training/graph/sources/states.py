"""The states and territories that send members to Congress."""

from kcdwatch.training.graph.builder import GraphBuilder

# Postal code, name, and the abbreviation that newspapers use, if any.
_TABLE = """
AL Alabama Ala.|AK Alaska|AZ Arizona Ariz.|AR Arkansas Ark.|CA California Calif.|CO Colorado Colo.
CT Connecticut Conn.|DE Delaware Del.|FL Florida Fla.|GA Georgia Ga.|HI Hawaii|ID Idaho
IL Illinois Ill.|IN Indiana Ind.|IA Iowa|KS Kansas Kan. Kans.|KY Kentucky Ky.|LA Louisiana La.
ME Maine|MD Maryland Md.|MA Massachusetts Mass.|MI Michigan Mich.|MN Minnesota Minn.
MS Mississippi Miss.|MO Missouri Mo.|MT Montana Mont.|NE Nebraska Neb.|NV Nevada Nev.
NH New Hampshire N.H.|NJ New Jersey N.J.|NM New Mexico N.M.|NY New York N.Y.
NC North Carolina N.C.|ND North Dakota N.D.|OH Ohio|OK Oklahoma Okla.|OR Oregon Ore.
PA Pennsylvania Pa. Penn.|RI Rhode Island R.I.|SC South Carolina S.C.|SD South Dakota S.D.
TN Tennessee Tenn.|TX Texas Tex.|UT Utah|VT Vermont Vt.|VA Virginia Va.|WA Washington state Wash.
WV West Virginia W.Va.|WI Wisconsin Wis. Wisc.|WY Wyoming Wyo.|DC District of Columbia
PR Puerto Rico|GU Guam|AS American Samoa|VI U.S. Virgin Islands|MP Northern Mariana Islands
"""
_ROWS = [row.split() for line in _TABLE.strip().splitlines() for row in line.split("|")]


def _is_abbreviation(word: str) -> bool:
    return word.endswith(".") and word != "U.S."


STATES = {
    code: " ".join(word for word in words if not _is_abbreviation(word)) for code, *words in _ROWS
}
# These are also city names.
_AMBIGUOUS_NAMES = {"WA": "Washington", "NY": "New York"}


def add_states(builder: GraphBuilder) -> None:
    for code, *words in _ROWS:
        name = STATES[code]
        shared_names = [_AMBIGUOUS_NAMES[code]] if code in _AMBIGUOUS_NAMES else []
        builder.add_entity(
            name,
            aliases=[] if shared_names else [name],
            shared_names=shared_names,
            abbreviations=[] if code == "DC" else [code, *filter(_is_abbreviation, words)],
        )
