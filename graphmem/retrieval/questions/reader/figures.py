"""Reads which figure a question wants of readings, or of a property of events."""

from math import inf, nextafter

from graphmem.core.errors import InvalidInput
from graphmem.core.records import Entity
from graphmem.core.units import converted, split_name
from graphmem.episodic.episodes.units import unit_of
from graphmem.episodic.history.kinds import quantity_of, table
from graphmem.episodic.history.readings import METERS, has_readings, meaning_of
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.clauses import time_fields
from graphmem.retrieval.questions.reader.composing import composed
from graphmem.retrieval.questions.reader.draft import Draft, bound_of
from graphmem.retrieval.questions.reader.heads import Head
from graphmem.retrieval.questions.reader.limits import SECONDS, Limit
from graphmem.retrieval.questions.reader.names import Names, key_of, words_of
from graphmem.retrieval.questions.reader.naming import names_of
from graphmem.retrieval.questions.reader.phrases import Phrase
from graphmem.retrieval.questions.reader.scope import read_anchor
from graphmem.retrieval.questions.reader.sensors import (
    naming_in,
    own_words,
    quantities_in,
    sensors_meant,
    the_only,
)
from graphmem.retrieval.questions.reader.slots import Fields, Slots
from graphmem.retrieval.questions.reader.tense import read_tense
from graphmem.retrieval.questions.schema import CALENDAR_KEYS, STATISTICS

_FIGURES = ("most", "least", "first", "last", "usual", *STATISTICS)
_OF_A_FIGURE = ("what", "how", "duration", "count", "reading", "state", "share")


def observed_query(scene: Scene, slots: Slots, head: Head) -> Fields:
    """Reads a question about what was observed: about readings if it names any, and otherwise about spans."""
    draft = _Readings(scene, slots, head)
    if draft.anchor and draft.anchor[0] == "same_day" and (limit := draft.anchor[1].take("limit")):
        clause, draft.anchor = draft.anchor[1], None
        sensor = the_only(sensors_meant(scene, clause, naming_in(clause), quantities_in(clause)))
        clause.take_all("light")
        clause.finish()
        draft.fields["on_days"] = {"name": names_of(scene, [sensor])[0], **_bound(limit, sensor)}
    measured = [p for p in slots.find("property") if getattr(slots.after(p, "tense"), "slot", "") != "limit"]
    if slots.find("name", "event") and (measured or slots.find("adjective") or slots.find("unit")):
        return draft.of_property(measured)
    names = [p for p in slots.phrases if p.value == "entity" and p.slot == "name"]
    is_sensor = any(all(has_readings(scene, e) for e in p.exact or p.things) for p in names)
    is_measured = is_sensor and not slots.find("state") and head.want != "place"
    is_measured |= any(p.value.unit not in (None, "seconds", "times", "days") for p in slots.find("limit"))
    is_active = (
        head.want == "entity" and slots.tense in (None, "did") and not (names or slots.find("self", "i"))
    )
    if is_active and any(phrase.terms == key_of("use") for phrase in slots.left):
        # "Which appliance used most?" is about energy, unlike "which was used most?".
        is_measured = True
    if is_measured or any(slots.find(slot) for slot in ("quantity", "adjective", "unit")):
        return draft.of_sensor()
    return composed(draft)


class _Readings(Draft):
    def of_property(self, measured: list[Phrase]) -> Fields:
        """Reads "my average speed for runs" or "how far did I run?"."""
        slots = self.slots
        adjective = slots.take("adjective")
        quantities = adjective[0] if adjective else quantities_in(Slots(slots.find("unit")))
        names = [p.value for p in measured] or self._properties_of(quantities)
        if not (measured or adjective or all(split_name(name)[1] for name in names)):
            raise Declined(f"The unit of the {names[0]} is not recorded")
        if len(names) != 1 or self.want not in (*_OF_A_FIGURE, "property"):
            raise Declined("Which property is meant couldn't be told")
        slots.remove(*measured, *slots.find("light", "report"))
        if names[0] in self._properties_of(["distance"]) or any(phrase.prep == "by" for phrase in measured):
            for pick in slots.take_all("pick", "longest", "shortest"):
                slots.add("pick", "most" if pick.value == "longest" else "least")
        is_summed = self.head.ask in ("how", "much", "many") and not slots.find("pick")
        last = slots.find("pick", "first", "last")
        figure = (
            "total" if slots.take("total") or is_summed else slots.take("pick", "most", "least", *STATISTICS)
        )
        figure = figure or (adjective[1] if adjective and adjective[2] == "most" else None)
        self.want = "reading" if figure else "property"
        if not figure:
            slots.add("property", names[0])
        elif last and not slots.find("number"):
            slots.add("number", 1)
        return (
            composed(self)
            | {"property": names[0], "unit": slots.take("unit")}
            | ({"pick": figure} if figure else {})
        )

    def of_sensor(self) -> Fields:
        slots, scene = self.slots, self.scene
        _, way, degree = next((phrase.value for phrase in slots.find("adjective")), [None] * 3)
        self.fields["unit"], quantities = (
            next((p.value for p in slots.find("unit")), None),
            quantities_in(slots),
        )
        slots.take_all("light", "do", "spend", "report")
        slots.take_all("verb", "use", *(("go", "arrive", "start") if slots.find("limit") else ()))
        slots.take_all("noun", "reading", "length", *([] if self.want == "time" else ["time"]))
        naming = naming_in(slots)
        asked = next((phrase for phrase in slots.phrases if phrase.slot == "ask"), None)
        if self.want == "what" and asked and getattr(slots.after(asked, "tense"), "value", "") == "use":
            # "What is using the most power?"
            self.want = "entity" if slots.find("pick", "most", "least") else self.want
        if self.want in ("entity", "place") and not self.choice:
            return self._ranked(
                sensors_meant(scene, slots, naming, quantities, are_many=True), way, degree, quantities
            )
        sensors = []
        for part in self.choice.parts if self.choice else [[]]:
            periods = self.periods + [phrase for phrase in part if phrase.slot == "period"]
            sensors.append(
                the_only(
                    sensors_meant(scene, slots, naming + [p for p in part if p.slot != "period"], quantities)
                )
            )
            option = {"entities": names_of(scene, sensors[-1:])} | time_fields(scene, periods)
            self.fields.setdefault("options", []).append(option)
        if len(set(map(id, sensors))) == 1:
            for option in self.fields["options"]:
                self.fields["entities"] = option.pop("entities")
        if not self.choice:
            self.fields |= self.fields.pop("options")[0]
        read_anchor(self)
        self.sensor = sensor = sensors[0]
        is_energy = "energy" in quantities and getattr(quantity_of(sensor), "key", "") == "power"
        meaning = meaning_of(scene, sensor)
        self.adds_up = is_energy or meaning.state_class in (*METERS, "amount")
        is_total = (
            slots.take("total")
            or is_energy
            or (slots.said("verb", "use") and getattr(quantity_of(sensor), "adds_up", True))
        )
        self.figure = (
            "total"
            if is_total
            or (
                self.head.ask in ("much", "many")
                and self.has("since", "until")
                and (self.adds_up or meaning.state_class is None)
            )
            else None
        )
        if self.choice:
            self._compared(way, degree)
        elif slots.find("limit"):
            self._limited(way)
        else:
            self._figure(way, degree)
        return self.fields | {"want": self.want}

    def _figure(self, way: str | None, degree: str | None) -> None:
        slots, fields, want = self.slots, self.fields, self.want
        pick = slots.take("pick", *_FIGURES) or (way if degree == "most" else None)
        pick, per = (
            "mean" if pick == "usual" else pick,
            slots.take("per") or slots.take("each", "day", "week", "month", "year"),
        )
        if want in ("time", *CALENDAR_KEYS) and pick in ("most", "least"):
            self.want = "day" if want == "time" and self.adds_up else want
            fields |= {
                "by": "reading",
                "pick": pick,
                "figure": self.figure or slots.take("pick", "mean"),
                "nth": slots.take("ordinal"),
            }
            return
        if want not in _OF_A_FIGURE or degree == "more":
            raise Declined("That can't be asked of readings")
        if want == "duration" and self.head.ask == "duration":
            fields["seconds"] = _seconds_in(self.sensor)
        is_extreme = (
            degree == "plain"
            and pick is None
            and self.has("since", "until", "hours")
            and slots.said("light", "spend")
        )
        pick = way if is_extreme else pick
        is_meter = meaning_of(self.scene, self.sensor).state_class in METERS and not slots.said(
            "noun", "reading"
        )
        if per or (pick in ("most", "least", *STATISTICS) and (is_meter or self.figure)):
            fields |= {
                "per": per or "day",
                "figure": self.figure,
                "pick": pick or ("each" if slots.said("each") else "mean"),
            }
        else:
            is_counted = self.figure and meaning_of(self.scene, self.sensor).state_class in METERS
            fields["pick"] = pick or ("increase" if is_counted else self.figure)
        self.want = "reading"
        self._at_a_moment()

    def _compared(self, way: str | None, degree: str | None) -> None:
        assert self.choice is not None
        slots, fields = self.slots, self.fields
        compare = slots.take("compare", "more", "less")
        pick = (
            slots.take("pick", "most", "least")
            or (way if degree != "plain" else None)
            or {"more": "most", "less": "least"}.get(compare)
        )
        fields |= {"by": "reading", "figure": self.figure or slots.take("pick", "mean")}
        if self.choice.link in ("than", "versus") or self.want == "difference":
            fields["options"] = fields["options"][:: -1 if pick == "least" else 1]
            fields |= {"test": {"op": ">", "value": 0}} if self.want == "whether" and pick else {}
            self.want = "difference" if pick or self.want != "whether" else "?"
        elif pick:
            self.want, fields["pick"] = "which", pick
        else:
            raise Declined("Readings can be asked of one sensor and period at a time, or compared")
        self._at_a_moment()

    def _limited(self, way: str | None) -> None:
        """Reads "above 25" as a test of a figure, of each day, or as the times when it held."""
        slots, fields = self.slots, self.fields
        limit = slots.take("limit")
        op = {"most": ">", "least": "<"}.get(way or "") if limit.op == "than" else limit.op
        bound = _bound(limit._replace(op=op), self.sensor)
        figure = self.figure or slots.take("pick", "mean", "most", "least")
        if self.want in CALENDAR_KEYS:
            fields |= {"by": "reading", "having": bound, "figure": figure}
        elif self.want == "whether" and (figure or self.adds_up):
            self.want, self.fields = "reading", fields | {"pick": figure, "test": bound}
            self._at_a_moment()
        elif (
            bound["op"] != "=="
            and not figure
            and self.want in ("whether", "duration", "count", "time", "share", "elapsed")
        ):
            is_above = ">" in bound["op"]
            level = (
                nextafter(bound["value"], -inf if is_above else inf) if "=" in bound["op"] else bound["value"]
            )
            fields |= {
                "above" if is_above else "below": level,
                "pick": slots.take("pick", "first", "last", "longest"),
            }
            read_tense(self)
        else:
            raise Declined("What the number limits couldn't be told")

    def _ranked(
        self, sensors: list[Entity], way: str | None, degree: str | None, quantities: list[str]
    ) -> Fields:
        """Reads "which room is warmest?" and "which appliance used most?".

        The household's own meter is no candidate.
        """
        slots, names = self.slots, self.scene.snapshot.view(Names)
        compare, limit = slots.take("compare", "more", "less"), slots.take("limit")
        pick = (
            slots.take("pick", "most", "least")
            or (way if degree != "plain" else None)
            or {"more": "most", "less": "least"}.get(compare)
        )
        sensors = [
            each for each in sensors if own_words(names, each) and (self.want == "entity" or each.place >= 0)
        ]
        if not sensors or not (pick or limit):
            raise Declined("What the readings are to be ranked by couldn't be told")
        is_total = (
            slots.take("total")
            or "energy" in quantities
            or (slots.said("verb", "use") and slots.tense != "present")
        )
        self.fields |= {
            "by": "reading",
            "pick": pick,
            "entities": names_of(self.scene, sensors),
            "figure": "total" if is_total else None,
        }
        self.fields |= time_fields(self.scene, self.periods) | {"having": limit and _bound(limit, sensors[0])}
        self._at_a_moment()
        return self.fields | {"want": self.want}

    def _at_a_moment(self) -> None:
        want, self.want, self.choice = self.want, "state", None
        is_figure = self.fields.get("figure") or (self.fields.get("pick") and want == "reading")
        pick = self.fields.pop("pick", None)
        if not is_figure or self.slots.find("manner", "now"):
            read_tense(self)
        self.slots.take("manner", "ever")
        self.want, self.fields["pick"] = want, pick

    def _properties_of(self, quantities: list[str]) -> list[str]:
        """Returns the properties of the named events that are one of the quantities."""
        keys = [key_of(name) for key in quantities for name in table().quantities[key].names]
        tracks = (
            self.scene.steps.event(event.seq)
            for phrase in self.slots.find("name", "event")
            for event in phrase.things
        )
        steps = (step for track in tracks for step in self.scene.steps.steps(track.steps[-20:]))
        return sorted({name for step in steps for name in step.properties or () if key_of(name)[:1] in keys})


def _seconds_in(sensor: Entity) -> float:
    """Returns how many seconds one of a sensor's units is, for a sensor such as "sleep minutes"."""
    unit = (unit_of(sensor) or words_of(sensor.label)[-1]).removesuffix("s") or "second"
    if unit not in SECONDS:
        raise Declined(f"The readings of {sensor.label} are not known to be lengths of time")
    return SECONDS[unit]


def _bound(limit: Limit, sensor: Entity) -> Fields:
    """Returns a limit in the sensor's unit."""
    value, unit = limit.value, unit_of(sensor)
    if limit.unit in ("times", "days") or limit.op is None:
        raise Declined("What the number limits couldn't be told")
    try:
        value = (
            value / _seconds_in(sensor)
            if limit.unit == "seconds"
            else converted(value, limit.unit, unit)
            if unit and limit.unit not in (None, "degrees")
            else value
        )
    except InvalidInput as error:
        raise Declined(f"The readings of {sensor.label} are in {unit}, and {error}") from None
    return bound_of(limit._replace(value=value))
