"""Finds the sensors that a question means, by what they measure and whose they are."""

from graphmem.core.records import Entity
from graphmem.episodic.history.kinds import quantity_of, table
from graphmem.episodic.history.readings import has_readings
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.executor.wording import listed
from graphmem.retrieval.questions.reader.lexicon import terms_in, variants
from graphmem.retrieval.questions.reader.names import Names, key_of
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.slots import Slots


def sensors_meant(
    scene: Scene, slots: Slots, naming: list[Phrase], quantities: list[str], *, are_many: bool = False
) -> list[Entity]:
    """Returns the sensors that all the phrases fit.

    Energy is asked of a power sensor where there is no meter.
    """
    names, slots.left = scene.snapshot.view(Names), [phrase for phrase in slots.left if phrase not in naming]

    def fits(sensor: Entity, phrase: Phrase) -> bool:
        terms = names.descriptions[sensor.seq].terms
        is_household = set(phrase.terms) <= terms_in("household") and not own_words(names, sensor)
        is_there = any(thing.seq == sensor.place for thing in phrase.things if phrase.value == "location")
        return (
            sensor in phrase.things
            or is_there
            or is_household
            or any(terms.issuperset(key) for key in (phrase.terms, *variants(phrase.terms)))
        )

    found = [
        e
        for e in scene.entities()
        if (e.seq in names.descriptions and not e.state_counts.keys() - {"unknown"}) or e.unit
    ]
    found = [
        each for each in found if all(fits(each, phrase) for phrase in naming) and has_readings(scene, each)
    ]
    keyed = [(each, getattr(quantity_of(each), "key", None)) for each in found]
    if quantities:
        rates = [table().quantities[key].rate for key in quantities if table().quantities[key].rate]
        found = [each for each, key in keyed if key in quantities]
        if not found and quantities == ["temperature"]:
            # A sensor that is only called "Attic" doesn't say what it measures.
            found = [
                e for e, key in keyed if key is None and not e.unit and any(e in p.exact for p in naming)
            ]
        metered = [own_words(names, each) for each in found]
        found += [each for each, key in keyed if key in rates and own_words(names, each) not in metered]
    if not found:
        words = " ".join(
            phrase.words
            for phrase in slots.phrases
            if phrase in naming or phrase.slot in ("quantity", "adjective", "unit")
        )
        raise Declined(f"No sensor here gives readings for “{words}”")
    if are_many:
        return found
    said = {each for phrase in naming for key in (phrase.terms, *variants(phrase.terms)) for each in key}
    exact = [each for each in found if any(each in phrase.exact for phrase in naming)]
    found = [each for each in found if any(each in phrase.things for phrase in naming)] or found
    if not naming and len(quantities) == 1 and not any(each.category for each in found):
        # Without categories, "temperature" is rather "Air temperature" than "Temperature offset".
        quantity = table().quantities[quantities[0]]
        nouns = set() if quantity.adds_up else {key_of(name)[-1] for name in quantity.names}
        found = [
            e for e in found if names.descriptions[e.seq].own[-1] in nouns and own_words(names, e)
        ] or found
    plain = [each for each in found if own_words(names, each) <= said]
    if not (exact or plain or naming) and quantities and table().quantities[quantities[0]].adds_up:
        raise Declined(
            f"No sensor gives the whole of that, but there are {listed([each.label for each in found])}"
        )
    return exact or plain or found


def own_words(names: Names, sensor: Entity) -> frozenset[str]:
    """Returns the terms of a sensor's name that say whose it is, and not what it measures."""
    quantity = quantity_of(sensor)
    measured = {
        each
        for key in ("energy", "power")
        if quantity and quantity.key in ("energy", "power")
        for name in table().quantities[key].names
        for each in key_of(name)
    }
    measured |= {each for name in (quantity.names if quantity else ()) for each in key_of(name)}
    return (
        frozenset(names.descriptions[sensor.seq].own)
        - measured
        - terms_in("devices")
        - terms_in("household")
        - set(key_of("use usage consumption"))
    )


def naming_in(slots: Slots) -> list[Phrase]:
    return [
        phrase
        for phrase in slots.left
        if phrase.slot == "part" or (phrase.slot == "name" and phrase.value != "event")
    ]


def quantities_in(slots: Slots) -> list[str]:
    """Takes the words for what is measured, and returns the quantities that they all allow."""
    said = [
        phrase.value[0]
        for phrase in (*slots.take_all("quantity"), *slots.take_all("adjective"))
        if phrase.value[0]
    ]
    said += [
        [q.key for q in table().quantities.values() if p.value in q.units] for p in slots.take_all("unit")
    ]
    said += [
        ["temperature"] for phrase in slots.find("limit") if phrase.value.unit in ("degrees", "°C", "°F")
    ]
    allowed = [key for key in said[0] if all(key in other for other in said)] if said else []
    if said and not allowed:
        raise Declined("The question names two quantities")
    return allowed or (["energy"] if slots.said("verb", "use") and not naming_in(slots) else [])


def the_only(sensors: list[Entity]) -> Entity:
    if len(sensors) > 1:
        raise Declined(f"That could mean {listed([sensor.label for sensor in sensors], 'or')}")
    return sensors[0]
