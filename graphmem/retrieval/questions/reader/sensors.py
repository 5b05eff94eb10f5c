"""Questions about readings: which sensor is meant, and which of its figures."""

from graphmem.core.records import Entity, Location
from graphmem.engine.transactions.identity import parts_of
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.readings import is_meter
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader import vocabulary
from graphmem.retrieval.questions.reader.grounding import Fields, entities_in, filters_of, name_of
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.names import Names, key_of
from graphmem.retrieval.questions.reader.tagging import synonyms
from graphmem.retrieval.questions.reader.tokens import Token, Tokens, use
from graphmem.retrieval.questions.reader.vocabulary import Tag

# Quantities that a sensor's name may give, which tell it from one for something else.
_QUANTITIES = {
    key_of(word) for word in (*vocabulary.QUALITIES, "energy", "power", "battery", "pressure", "co2")
}
_PICKS = {Tag.MOST: "most", Tag.LEAST: "least", Tag.AVERAGE: "mean", Tag.USUALLY: "mean", Tag.FIRST: "first"}
_PICKS |= {Tag.LAST: "last", Tag.LATEST: "last", Tag.EARLIEST: "first"}


def reading_query(scene: Scene, tokens: Tokens, head: Head) -> Fields | None:
    """None if the question is not about a sensor's numbers."""
    qualities = [token.value for token in tokens.tokens if token.tag == Tag.READING and token.value]
    named = [t for t in tokens.find(Tag.UNKNOWN) if {t.terms, *synonyms(t.terms)} & _QUANTITIES]
    limits = [token for token in tokens.find(Tag.LIMIT) if token.value.unit in ("", "percent")]
    is_numeric = any(map(scene.has_readings, entities_in(tokens.find(Tag.NAME))[:20]))
    asks_value = head.want in ("what", "much", "state") or bool(limits) or tokens.has(Tag.MOST, Tag.LEAST)
    degrees = [key_of("temperature")] * any(
        w in t.words for t in limits for w in ("degree", "°", "cold", "warm", "hot")
    )
    if not (tokens.has(Tag.READING) or named or degrees or (is_numeric and asks_value)) or tokens.has(
        Tag.STATE
    ):
        return None
    quantities = [
        *(key_of(quantity) for quantity, _, _ in qualities if quantity),
        *(t.terms for t in named),
        *degrees,
    ]
    sensor = _sensor(scene, tokens.take(Tag.NAME), quantities)
    use(*named, *tokens.find(Tag.READING, Tag.THING))
    fields = {"entities": [name_of(scene, sensor, [sensor])]} | filters_of(scene, tokens.find(Tag.PERIOD), [])
    if len(limits) == 1 and limits[0].value.op in (">", "<"):
        use(*limits)
        is_now = tokens.take(Tag.NOW) or (head.token.tag == Tag.IS and len(fields) == 1)
        fields["above" if limits[0].value.op == ">" else "below"] = limits[0].value.value
        want = {"much": "duration"}.get(head.want, head.want)
        picks = [token.tag.name.lower() for token in tokens.take(Tag.FIRST, Tag.LAST)]
        now = {"at": scene.snapshot.when(scene.now)} if is_now else {}
        return fields | now | {"want": want, "count": head.counts, "pick": next(iter(picks), None)}
    return fields | _figure(scene, tokens, head, sensor, qualities, has_period=len(fields) > 1)


def _figure(
    scene: Scene,
    tokens: Tokens,
    head: Head,
    sensor: Entity,
    qualities: list[tuple[str, bool, int]],
    has_period: bool,
) -> Fields:
    picks = {_PICKS[token.tag] for token in tokens.take(*_PICKS)}
    reaches = any(token.words in ("get", "got") for token in tokens.tokens) or tokens.take(Tag.ARRIVE)
    for _, is_much, degree in qualities:
        if degree == 1:
            raise Declined("Readings can be compared only with a number")
        if degree == 2 or (not picks and (reaches or (has_period and not _is_moment(tokens)))):
            picks.add("most" if is_much else "least")
    is_used = tokens.take(Tag.USE) or any(token.terms == ("consum",) for token in tokens.tokens)
    if is_used and not is_meter(scene, sensor):
        raise Declined(f"{sensor.label} doesn't count upwards, so what was used is not known")
    if head.want in ("time", "day") and picks in ({"most"}, {"least"}):
        return {"want": head.want, "pick": picks.pop(), "by": "reading"}
    if head.want not in ("what", "much", "state", "reading") or len(picks) > 1 or (is_used and picks):
        raise Declined("That can't be asked of readings")
    if is_used or (head.want == "much" and has_period and not picks and is_meter(scene, sensor)):
        picks = {"increase"}
    if not has_period and not picks:
        tokens.take(Tag.NOW)
    return {"want": "reading", "pick": next(iter(picks), None)}


def _is_moment(tokens: Tokens) -> bool:
    return any(
        token.tag == Tag.PERIOD and token.value.length is not None and not token.value.length
        for token in tokens.tokens
    )


def _sensor(scene: Scene, names: list[Token], quantities: list[tuple[str, ...]]) -> Entity:
    """The one entity with readings that every name fits, by its own name or by its place."""
    index = scene.snapshot.view(Names)
    fitting = [_fitting(scene, index, token) for token in names]
    seqs = sorted(set.intersection(*fitting)) if fitting else [entity.seq for entity in scene.observed()]
    sensors = [e for e in scene.snapshot.nodes(seqs) if isinstance(e, Entity) and scene.has_readings(e)]
    for quantity in quantities:
        forms = {quantity, *synonyms(quantity)}
        own = [sensor for sensor in sensors if forms & _terms(index, sensor)]
        sensors = own or [sensor for sensor in sensors if names and not _QUANTITIES & _terms(index, sensor)]
    if len(sensors) != 1:
        labels = listed([sensor.label for sensor in sensors], "or")
        raise Declined(f"That could mean {labels}" if sensors else "No sensor here has such readings")
    return sensors[0]


def _fitting(scene: Scene, index: Names, token: Token) -> set[int]:
    region = parts_of(scene.snapshot, [thing for thing in token.things if isinstance(thing, Location)])
    inside = {seq for place in region for seq in scene.history.occupants(place)}
    by_words = set.intersection(*(index.parts.get((term,), set()) for term in token.terms))
    return {thing.seq for thing in token.things} | inside | by_words


def _terms(index: Names, sensor: Entity) -> set[tuple[str, ...]]:
    keys = [*index.keys[sensor.seq], key_of(sensor.category or "")]
    return {(term,) for key in keys for term in key}
