"""Recognise the lines around an article that are not its writer's prose.

The rules describe kinds of line, never outlets. Each is anchored or bounded, since an article may
well be about newsletters, advertising or photographs.
"""

import re

from kcdwatch.paragraphs.patterns import Rule, RuleSet

# No rule drops a line longer than this.
MAX_BOILERPLATE_WORDS = 90
# Biographies and credits are looked for in this many lines at the end.
TAIL_LINE_COUNT = 4


def _compile_rule(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


_WIDGET = _compile_rule(
    r"""\W*(?:ads?|advertisements?|sponsored(?:\ content)?|share(?:\ this.*)?|tweet|e-?mail|print
    |close|whatsapp|twitter|facebook|linkedin|pinterest|reddit|link\ copied|copy\ link|photos?
    |loading|toggle\ caption|hide\ caption|enlarge\ this\ image|break|pullquote|watch|listen|video
    |skip\ (?:past|to|advert).*|(?:story|article)\ continue[sd].{0,30}|continue\ reading.{0,30}
    |advertisement\W.{0,50}|slideshow.{0,15}|\d+\ (?:min(?:ute)?s?\ read|\w+\ ago|comments?)
    |more(?:\ on\ this)?|related(?:\ \w+)?|recommended(?:\ \w+)?|trending(?:\ now)?|most\ popular
    |(?:read|see)\ (?:more|next|also)|newsletters?(?:\ sign.?up)?|subscribe(?:\ now)?
    |(?:published|updated|last\ (?:updated|modified))\W.{0,25}\d{2}.{0,25}
    |this\ article\ is\ more\ than.{0,20}old|(?:(?:next|prev)\ )?image\ \d+\ of\ \d+|youtube
    |(?:analysis/)?opinion|editor.s\ note|also\ see)\W*"""
)
_RELATED_LINK = _compile_rule(
    r"""\W*(?:(?:related(?:\ \w+)?|(?:read|see|watch)(?:\ (?:more|next|also|this))?|also(?:\ read)?
    |more(?:\ (?:from|on)\ [^:]{1,40})?|recommended|trending|must.read|don.t\ miss|go\ deeper
    |icymi|listen|previously|full\ coverage)\ ?[:|»>]|read\ (?:more|the\ (?:full|rest|original))\b
    |(?:click|tap)\ here\b)"""
)
_CALL_TO_ACTION = Rule(
    r"""(?:^\W*|[.!?]\ )(?:please\ )?(?:sign\ up|subscribe|follow|download|donate|support(?!\ for)
    |join|become\ an?|get|like\ us|send|contact|e-?mail|share|chip\ in)\b
    (?!\ (?:of|from|among|prices|tracing)\b|-)[^.!?]{0,90}
    (?:\b(?:newsletters?|inbox|podcast|(?:our|the)\ (?:\w+\ ){0,3}app|our\ (?:work|journalism)
    |journalism|subscriber|letters\ to)\b|@\w|\[email)
    |(?:^\W*|[.!?]\ )(?:please\ )?(?:follow|like\ us|(?:join|contact|e-?mail)\ (?:us|me|him|her)
    |share\ (?:this|your))\b(?!-)[^.!?]{0,90}
    \b(?:on|via)\ (?:twitter|x|facebook|instagram|telegram)\b
    |^\W*(?:sign\ up|subscribe)\ (?:for|to|now|here|today)\b|\b(?:to|in|meet)\ your\ inbox\b
    |[.!?]\ sign\ up\ (?:to\ (?:receive|get)|for\ our|now|here)\b|\bprotected\ by\ recaptcha\b
    |,\ (?:subscribe\ to|sign\ up\ for)\ [^.]{0,40}newsletter
    |\bby\ (?:signing\ up|subscribing|clicking),?\ you\b|\bclick(?:ing)?\ here\b
    |\bthank(?:s|\ you)\ for\ (?:signing\ up|subscribing)|^(?:have|got)\ a\ (?:news\ )?tip\b
    |^(?:write\ to|let\ us\ know|contact|got\ a\ question)\b.{0,90}\w@\w+\.\w
    |\bto\ stay\ up\ to\ date\ on\ the\ latest\b|^visit\ .{0,40}\bhomepage\b
    |\bif\ you\ (?:enjoyed|liked)\ this\ (?:article|story|post)\b
    |\byour\ browser\ (?:does|is)\b|\benable\ javascript\b""",
    keywords="newsletter|inbox|podcast| app$|our work|journalism|subscri|letters to|@|[email"
    "|twitter|facebook|instagram|telegram|on x|via x|sign up|signing up|recaptcha|click|a tip"
    "|news tip|up to date|homepage|you enjoyed|you liked|your browser|javascript",
)
_LEGAL = Rule(
    r"""^\W*copyright\ (?:©|\(c\)|\d{4})|^©|\ball\ rights\ reserved\W*(?:$|this\ material)
    |^this\ (?:material|article|story)\ may\ not\ be\ (?:published|reproduced)
    |^\W*the\ (?:opinions|views)\ expressed\b[^.]{0,60}
    \b(?:own|those\ of|not\ (?:necessarily|re[fp]))
    |^\W*this\ (?:article|story|piece|post)\ (?:was\ )?(?:originally|first)\ (?:appeared|published)
    |^content\ created\ by\b|^this\ is\ a\ rush\ transcript""",
    keywords="copyright|©|rights reserved|may not be|expressed|originally|first appeared"
    "|first published|content created|rush transcript",
)
_CAPTION = Rule(
    r"""^\W*(?:(?:file\ )?photo(?:graph(?:er)?)?|image|illustration|credit|caption)
    (?:\ (?:credit|source|caption|copyright)\b|(?<!credit)\ by\b|\ ?:)|^file\ ?[-–—:]
    |(?:getty\ images|shutterstock|\bap\ photo\b[^.]{0,40}|\breuters/[^.]{1,40}
    |/(?:ap|afp|epa|reuters)
    |\bphoto(?:graph)?(?:\ by|:)\ [^.]{1,50})[\s)\]]*$|\b(?:hide|toggle)\ caption\b
    |^media\ playback\b""",
    keywords="photo|image|illustration|credit|caption|shutterstock|reuters/|/ap|/afp|/epa|/reuters"
    "|file-|file–|file—|file:|file -|file –|file —|file :|media playback",
)
_CREDIT = Rule(
    r"""\bcontributed\ (?:to\ th(?:is|e)\ (?:report|story|article)|reporting)\b
    |^\W*(?:additional\ )?(?:reporting|writing|editing)\ by\b|^our\ standards\b|^contributing:""",
    keywords="contribut|reporting by|writing by|editing by|our standards",
)
_BIOGRAPHY = re.compile(
    r"""^\W*(?:[A-Z][\w.'’-]*,?\ ){2,4}(?:\(@\w+\)\ )?
    (?:is\ (?:an?|the|[A-Z]\w*)\b[^.]{0,70}\b(?i:reporter|writer|editor|correspondent|columnist
    |contributor|journalist|producer|fellow|author\ of|host\ of|professor)\b
    |covers\b|writes\ (?:about|for|on)\b)
    |\b(?:can\ be\ (?:reached|contacted)\ (?:at|on|by|via)|[Rr]each\ (?:him|her|them)\ at)\b""",
    re.VERBOSE,
)
_BYLINE = re.compile(r"By (?:(?:[A-Z][\w.'’-]*|and|\|),?(?: |$)){2,8}")
_COMMENTS = _compile_rule(
    r"""(?:\d+\ )?(?:reader\ )?comments(?:\ \(\d+\))?:?|leave\ a\ (?:comment|reply)
    |join\ the\ (?:conversation|discussion)"""
)
_SEARCH_RULES = RuleSet(_CALL_TO_ACTION, _LEGAL, _CAPTION, _CREDIT)


def drop_boilerplate(lines: list[str]) -> list[str]:
    """Drop widgets, promotions, captions, repeats, biographies and everything under "Comments"."""
    unique_lines: dict[str, None] = {}
    for line in lines:
        # A comment count above the article is only a widget.
        if len(unique_lines) >= 3 and _COMMENTS.fullmatch(line):
            break
        if not _is_boilerplate(line):
            unique_lines[line] = None
    tail_start = max(1, len(unique_lines) - TAIL_LINE_COUNT)
    return [
        line
        for index, line in enumerate(unique_lines)
        if index < tail_start or not _is_biography(line)
    ]


def _is_biography(line: str) -> bool:
    return line.count(" ") < MAX_BOILERPLATE_WORDS and bool(_BIOGRAPHY.search(line))


def _is_boilerplate(line: str) -> bool:
    word_count = line.count(" ") + 1
    if not any(map(str.isalpha, line)):
        return True
    # A quotation can contain any of these phrases.
    if word_count > MAX_BOILERPLATE_WORDS or line.startswith(('"', "“")):
        return False
    # An upper-case line is a link to another story unless it is a short subhead or a sentence.
    if word_count > 5 and line.isupper() and line[-1] not in ".!":
        return True
    if word_count < 14 and any(rule.fullmatch(line) for rule in (_WIDGET, _BYLINE, _COMMENTS)):
        return True
    if word_count < 40 and _RELATED_LINK.match(line):
        return True
    return _SEARCH_RULES.count_matches(line) > 0
