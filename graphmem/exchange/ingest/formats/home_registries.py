"""Home Assistant's registries of floors, areas, devices and entities, as its API and its files give them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from graphmem.exchange.ingest.formats.homeassistant import Rows, State, areas_of, is_stored, name_in
from graphmem.exchange.ingest.schema import Area, Home, Member, Sample


class Registries(NamedTuple):
    """`devices` includes the child devices."""

    floors: Rows = ()
    areas: Rows = ()
    devices: Rows = ()
    entities: Rows = ()

    def places(self) -> dict[str, str]:
        return areas_of(self.areas, self.devices, self.entities)

    def own(self) -> set[str]:
        """Returns the ids of graphmem's own entities. To store their answers would be to ask again."""
        return {entity["entity_id"] for entity in self.entities if entity.get("platform") == "graphmem"}

    def home(self, states: Iterable[State], samples: Mapping[str, list[Sample]] | None = None) -> Home:
        """Describes the home whose entities have these latest states."""
        states, devices = list(states), _device_names(self.devices)
        registered = {entity["entity_id"]: entity for entity in self.entities}
        floors = {floor["floor_id"]: name_in(floor, "name") for floor in self.floors}
        members = [
            Member(
                entity_id=state.entity_id,
                registry_id=(entity := registered.get(state.entity_id, {})).get("id"),
                label=name_in(state.attributes, "friendly_name"),
                device=devices.get(entity.get("device_id")),
                samples=(samples or {}).get(state.entity_id, []),
            )
            for state in states
            if is_stored(state)
        ]
        areas = [
            Area(area_id=area.get("area_id") or area["id"], name=name, floor=floors.get(area.get("floor_id")))
            for area in self.areas
            if (name := name_in(area, "name"))
        ]
        # Whoever is in the home's own zone is "home", whatever that zone is called.
        zones = (
            s for s in states if s.entity_id.startswith("zone.") and s.entity_id != "zone.home" and s.state
        )
        names = [name for zone in zones if (name := name_in(zone.attributes, "friendly_name"))]
        return Home(members=members, areas=areas, zones=names)


def _device_names(devices: Sequence[Mapping[str, Any]]) -> dict[str | None, str]:
    """Returns each device's name. Those that share one are numbered, since entities are grouped by it."""
    names: dict[str | None, str] = {}
    counts: Counter[str] = Counter()
    for device in devices:
        if name := name_in(device, "name_by_user") or name_in(device, "name"):
            counts[name] += 1
            names[device["id"]] = name if counts[name] == 1 else f"{name} {counts[name]}"
    return names
