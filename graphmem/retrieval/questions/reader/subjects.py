"""What a question is about: its filters, the alternatives that it compares, and its anchor in time."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import pairwise

from graphmem.core.records import Entity
from graphmem.engine.text.periods import narrowed
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader import vocabulary
from graphmem.retrieval.questions.reader.grounding import Fields, entities_in, filters_of, slot, state_named
from graphmem.retrieval.questions.reader.names import Names, states_of
from graphmem.retrieval.questions.reader.tokens import Token, Tokens, use
from graphmem.retrieval.questions.reader.vocabulary import Tag

_CONTENT = (Tag.NAME, Tag.STATE, Tag.PERIOD)
_TIMES = ("days", "hours")
_EDGES = {Tag.ARRIVE: "start", Tag.START: "start", Tag.STOP: "end", Tag.FINISH: "end", Tag.LEAVE: "end"}
_COMPARING = (Tag.MORE, Tag.LESS, Tag.DIFFERENCE)
# The words of a clause such as "after I got back from school".
_IN_CLAUSE = {Tag.NAME, Tag.STATE, Tag.SELF, Tag.AT, Tag.OF, Tag.FILLER, Tag.EVENT, Tag.SESSION, *_EDGES}
_IN_CLAUSE |= {Tag.IS, Tag.WAS, Tag.DO, Tag.HAVE, Tag.GO, Tag.USE, Tag.DOING, Tag.SPEND, Tag.HAPPEN}


def mark_states(scene: Scene, tokens: Tokens) -> None:
    """Tells the "on" of a lamp from the "on" of a table, and the "open" of a sensor that only fires."""
    entities = entities_in(tokens.find(Tag.NAME))
    is_of_anything = not entities and tokens.has(Tag.WHAT, Tag.ANY) and not tokens.has(Tag.SELF)
    can_be_on = state_named(entities, "on") or (
        is_of_anything and ("on",) in scene.snapshot.view(Names).states
    )
    for token in tokens.find(Tag.AT) if can_be_on else ():
        if token.words == "on" and not _is_preposition(tokens, token):
            token.tag = Tag.STATE
    if entities and not any(map(states_of, entities)):
        for token in tokens.find(Tag.STATE):
            if any(word.startswith(token.terms[0]) for word in vocabulary.ACTIVE_STATES):
                token.tag = Tag.USE


def _is_preposition(tokens: Tokens, token: Token) -> bool:
    after = next(iter(tokens.following(token)), None)
    if after is None or after.tag != Tag.PERIOD:
        return after is not None and (after.tag in (Tag.DAY, Tag.WEEKDAY, Tag.WHAT) or _is_place(after))
    takes_on = after.value.any_week or not (after.value.is_relative or after.value.is_limit)
    # "Was the TV on Monday?" says nothing else of the TV.
    says_more = tokens.has(Tag.STATE, Tag.USE, Tag.SEE, Tag.MOVE, Tag.WHERE, Tag.DO, Tag.HAPPEN)
    return takes_on and (says_more or not tokens.has(Tag.NAME) or any(map(_is_place, tokens.tokens)))


def anchor_of(scene: Scene, tokens: Tokens) -> Fields:
    """The anchor that a clause sets: "before I left home", "while the TV was on"."""
    fields: Fields = {}
    for mark in tokens.find(Tag.BEFORE, Tag.AFTER, Tag.WHILE):
        clause = _clause(tokens, mark)
        inside = [token for token in clause if token.tag == Tag.NAME]
        outside = [token for token in tokens.find(Tag.NAME) if token not in clause]
        if not inside or (mark.tag == Tag.WHILE and _is_filter(tokens, inside, outside)):
            continue
        if fields:
            raise Declined("Only one “before”, “after” or “while” can be followed")
        use(mark)
        own = Tokens(clause)
        anchor = filters_of(scene, own.find(*_CONTENT), entities_in(inside))
        anchor |= verbs_of(scene, own, anchor, entities_in(inside), is_timing=True)
        if mark.tag == Tag.AFTER and ("state" in anchor or own.has(Tag.GO)) and "events" not in anchor:
            # "After the door opened", "after I went home"
            anchor.setdefault("edge", "start")
        # "What did Ana do after the party?" and "where was the mug before the sink?" follow one thing.
        is_followed = tokens.has(Tag.WHERE) and "locations" in anchor and not own.has(Tag.SELF)
        people = [entity.label for entity in entities_in(outside) if is_followed or scene.is_person(entity)]
        anchor |= {"entities": people} if people and "entities" not in anchor else {}
        fields[{Tag.WHILE: "during"}.get(mark.tag, mark.tag.name.lower())] = anchor
    return fields


def _is_filter(tokens: Tokens, inside: list[Token], outside: list[Token]) -> bool:
    """Whether a "while" only adds a filter, as in "how long did I sit while I was at school"."""
    if outside:
        return not {*map(slot, outside)} & {*map(slot, inside), "entities"} and not entities_in(inside)
    asks_what_else = tokens.has(Tag.DOING, Tag.DO) and not tokens.has(Tag.WHERE, Tag.PLACE, Tag.WHO)
    return not ((_events(inside) and asks_what_else) or tokens.has(Tag.STATE))


def subject_of(scene: Scene, tokens: Tokens) -> Fields:
    """The filters, with `options` where the words join or compare two of a kind."""
    entities, fields = entities_in(tokens.find(Tag.NAME)), _excluded(scene, tokens)
    content = tokens.find(*_CONTENT)
    pivots = [t for t in tokens.find(Tag.THAN, Tag.OR) if _divides(tokens, t, content)]
    pivots = pivots or [t for t in tokens.find(Tag.AND) if _joins(tokens, t, content)]
    options = _options(scene, tokens, content, pivots[-1]) if pivots else []
    shared = [token for token in content if not any(token in option for option in options)]
    for group in (shared, *options):
        _check_distinct([token for token in group if token.tag == Tag.NAME])
    use(*pivots)
    for token in content:
        link, place = [*tokens.following(token), token, token][:2]
        if token.tag == Tag.NAME and _events([token]) and link.words in ("to", "from") and _is_place(place):
            raise Declined(f"Where “{token.words}” led to or from is not known, only where it happened")
    if not options:
        return fields | filters_of(scene, shared, entities)
    fields |= filters_of(scene, shared, entities)
    fields["options"] = [filters_of(scene, option, entities_in(option) or entities) for option in options]
    # "Between walking and running" offers a choice.
    is_choice = tokens.find(Tag.BETWEEN) and tokens.has(*_COMPARING, Tag.MOST, Tag.LEAST)
    tokens.take(*[Tag.BETWEEN] * bool(is_choice))
    return fields | {"joined_by": Tag.OR if is_choice else pivots[-1].tag}


def verbs_of(
    scene: Scene, tokens: Tokens, fields: Fields, entities: list[Entity], *, is_timing: bool
) -> Fields:
    """What the verbs add to the names: an edge, a state, or which kind of span.

    Where only an amount is asked, to finish something is to do it.
    """
    named = {name for each in (fields, *fields.get("options", ())) for name in each}
    is_bare, is_of_anything = named.isdisjoint(("events", "state")), tokens.has(Tag.WHAT, Tag.ANY)
    found = _edge(tokens, named, is_timing)
    if (entities or (is_of_anything and not tokens.has(Tag.SELF))) and tokens.take(Tag.MOVE):
        return found | {"of": "moves"}
    puts = tokens.take(Tag.PUT) if entities and "locations" in named else []
    if any(token.words in ("put", "placed") for token in puts):
        found["edge"] = "start"
    if (uses := tokens.take(Tag.USE)) and is_bare:
        found |= _in_use(scene, entities, uses[0])
    if tokens.take(Tag.SEE) and is_bare and (entities or tokens.has(Tag.THING, Tag.WHAT)):
        found["of"] = "sightings"
    return found


def _edge(tokens: Tokens, named: set[str], is_timing: bool) -> Fields:
    verbs = [token for token in tokens.find(*_EDGES) if token.tag != Tag.LEAVE or "locations" in named]
    use(*verbs)
    edges = {_EDGES[token.tag] for token in verbs if is_timing or token.tag != Tag.FINISH}
    if any(after.words == "for" for t in verbs if t.tag == Tag.LEAVE for after in tokens.following(t)[:1]):
        raise Declined("Where someone left for is not known; ask when they arrived")
    places = list(filter(_is_place, tokens.tokens))
    link = tokens.previous(places[0]).words if places else ""
    if link == "from" and tokens.has(Tag.MOVE):
        raise Declined("Moves are known by where they led; ask when it left")
    if link == "from" and "events" not in named:
        # "Back from school"
        edges = {"end"}
    elif link in ("in", "on", "at") and any(token.tag == Tag.LEAVE for token in verbs):
        # "When did I leave the mug in the sink?"
        edges = {"start"}
    if len(edges) > 1:
        raise Declined("It asks for both a start and an end; ask for each by itself")
    return {"edge": edges.pop()} if edges else {}


def _in_use(scene: Scene, entities: list[Entity], verb: Token) -> Fields:
    tracks = [scene.history.track_of(entity) for entity in entities] or [scene.history.all]
    active = next(filter(None, (state_named(entities, word) for word in vocabulary.ACTIVE_STATES)), None)
    if active is not None:
        return {"state": active}
    if all(map(scene.is_eventful, tracks)) and (entities or verb.terms != ("run",)):
        return {}
    raise Declined(f"“{verb.words}” is not recorded of that; only where it was seen is")


def _clause(tokens: Tokens, mark: Token) -> list[Token]:
    clause: list[Token] = []
    for token in tokens.following(mark):
        has_name = any(each.tag == Tag.NAME for each in clause)
        # "After eating, did I walk?"
        if token.tag not in _IN_CLAUSE or token.is_used or (has_name and token.tag in (Tag.DO, Tag.SELF)):
            break
        clause.append(token)
    return clause


def _excluded(scene: Scene, tokens: Tokens) -> Fields:
    names: list[str] = []
    for mark in tokens.find(Tag.EXCEPT, Tag.AWAY):
        name = tokens.next(mark, Tag.AT)
        if mark.words.startswith("not") and tokens.has(Tag.DAY, Tag.WEEKDAY, Tag.THING, Tag.WHO):
            mark.tag = Tag.NOT
            continue
        while name.tag == Tag.NAME and (mark.tag == Tag.EXCEPT or _is_place(name)):
            use(mark, name)
            names += [thing.label for thing in name.things]
            link = tokens.next(name)
            name = tokens.next(link) if link.tag in (Tag.AND, Tag.OR) else Token(Tag.FILLER, "")
            use(*[link] * (name.tag == Tag.NAME))
    is_away = names and any(token.tag == Tag.AWAY for token in tokens.tokens) and not tokens.find(Tag.NAME)
    return ({"exclude": names} if names else {}) | ({"of": "visits"} if is_away else {})


def _divides(tokens: Tokens, pivot: Token, content: list[Token]) -> bool:
    at = tokens.position(pivot)
    own = [tokens.position(token) for token in content if token.sentence == pivot.sentence]
    if pivot.tag == Tag.OR and tokens.next(pivot).tag == tokens.previous(pivot).tag not in _CONTENT:
        # "Events or activities"
        use(pivot)
        return False
    return bool(own) and min(own) < at < max(own)


def _joins(tokens: Tokens, pivot: Token, content: list[Token]) -> bool:
    """Whether "and" joins two options, as in "Ana and Bob", or two filters, as in "Ana and the party"."""
    at = tokens.position(pivot)
    left = [token for token in content if tokens.position(token) < at]
    right = [token for token in content if tokens.position(token) > at]
    if not (left and right):
        return False
    is_activity = {slot(left[-1]), slot(right[0])} == {"events", "locations"} and tokens.has(Tag.SELF)
    return slot(right[0]) in map(slot, left) or tokens.has(*_COMPARING) or is_activity


def _options(scene: Scene, tokens: Tokens, content: list[Token], pivot: Token) -> list[list[Token]]:
    """What differs on the two sides. What only one side names is shared."""
    at = tokens.position(pivot)
    left = [token for token in content if tokens.position(token) < at]
    right = [token for token in content if tokens.position(token) > at]
    differing = set(map(slot, left)) & set(map(slot, right))
    if len(differing) == 1 and len(own := [token for token in content if slot(token) in differing]) > 2:
        if pivot.tag == Tag.THAN:
            raise Declined("Only two things can be compared with “than”")
        return [[token] for token in own]
    options = [[token for token in side if slot(token) in differing] for side in (left, right)]
    names = [[token for token in side if slot(token) not in _TIMES] for side in (left, right)]
    if all(names) and not differing - set(_TIMES):
        # "In a meeting or at school"
        options = [[*options[0], names[0][-1]], [*options[1], names[1][0]]]
    for side, option in zip((left, right), options, strict=True):
        other = options[1] if option is options[0] else options[0]
        # In "Monday morning or Tuesday evening", each side keeps its own hours.
        if any(map(_is_part_of_day, other)):
            option += [token for token in side if slot(token) == "hours" and token not in option]
    parts, hours = list(filter(_is_part_of_day, left)), [token for token in right if slot(token) == "hours"]
    if parts and hours and not options[0]:
        # "Monday morning or afternoon"
        day = datetime.combine(parts[0].value.since, time())
        hours[0].value = narrowed(
            replace(parts[0].value, since=day, until=day + timedelta(1)), hours[0].value, scene.snapshot.zone
        )
        options = [parts[:1], hours[:1]]
    if not all(options):
        raise Declined(f"What “{pivot.words}” compares couldn't be told")
    return options


def _check_distinct(names: list[Token]) -> None:
    for one, other in pairwise(sorted(names, key=slot)):
        if slot(one) == slot(other) and one.things != other.things:
            raise Declined(f"How “{one.words}” and “{other.words}” go together couldn't be told")


def _is_part_of_day(token: Token) -> bool:
    return token.tag == Tag.PERIOD and token.value.length is not None and not token.value.length.days


def _is_place(token: Token) -> bool:
    return token.tag == Tag.NAME and token.things[0].kind == "location"


def _events(tokens: list[Token]) -> bool:
    return any(slot(token) == "events" for token in tokens)
