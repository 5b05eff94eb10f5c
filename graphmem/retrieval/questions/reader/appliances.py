"""Finds the appliances that a question asks to be running, by their plugs, power sensors or devices."""

from contextlib import suppress

from graphmem.core.records import Entity
from graphmem.episodic.history.appliances import appliance_of, power_sensor_of
from graphmem.retrieval.questions.declining import Declined
from graphmem.retrieval.questions.executor.scene import Scene
from graphmem.retrieval.questions.reader.sensors import sensors_meant, the_only
from graphmem.retrieval.questions.reader.slots import Slots


def appliances_meant(scene: Scene, slots: Slots) -> list[Entity]:
    """Takes the words that name an appliance whose power is measured. Takes nothing if they name none."""
    naming = [*slots.find("name", "entity"), *slots.find("part")]
    named = [e for phrase in naming for e in phrase.exact or phrase.things if isinstance(e, Entity)]
    sensors = {sensor.seq: sensor for each in named if (sensor := power_sensor_of(scene, each))}
    if not naming or (not sensors and any(each.state_counts for each in named if len(naming) == 1)):
        return []
    found, left = list(sensors.values()), list(slots.left)
    if len(naming) > 1 or not sensors:
        found = []
        with suppress(Declined):
            found = sensors_meant(scene, slots, naming, ["power"])
    slots.left = [phrase for phrase in left if not found or phrase not in naming]
    appliances = [appliance_of(scene, sensor) for sensor in found]
    return appliances if not found or naming[-1].words.endswith("s") else [the_only(appliances)]
