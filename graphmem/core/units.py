"""Units of readings: finding one in a value or a name, and converting between two."""

import re
from functools import cache, lru_cache
from typing import Any, Literal

from graphmem.core.errors import InvalidInput

# What a sensor's readings mean: a level, a meter, a meter that may run backwards, or so much each interval.
StateClass = Literal["measurement", "total_increasing", "total", "amount"]

MAX_UNIT = 32
# The units that are recognised in text. Any other can be given as `unit`.
UNIT = (
    r"%|°[CF]?|[℃℉]|[mkMG]?Wh?|k?VA|k?var|[kMG]J|k?cal|m?[AV]|[hk]?Pa|m?bar|psi|inHg|mmHg|lx|lux|pp[mb]"
    r"|[µμm]g/m[3³]|dB[mA]?|[kcm]?m|mi|ft|(?:m|ft)[3³](?:/h)?|gal|k?g|lb|m?[lL]|L/min|k?Hz|km/h|m/s|mph|mm/h"
    r"|bpm|rpm|[kMGT]B"
)
# A single letter needs a space before it, since "2A" is more often a name than a current.
_MEASURED = re.compile(rf"\s*([-+]?(?:\d{{1,15}}(?:\.\d*)?|\.\d+))(?: |(?![A-Za-z]\s*$))({UNIT})\s*")
_IN_NAME = re.compile(rf"(.*\S)\s*[(\[]\s*({UNIT}|m?s|min|h|K)\s*[)\]]")
_SUFFIXES = {
    unit.lower(): unit for unit in ("kWh", "Wh", "kW", "km", "kg", "kcal", "bpm", "ppm", "hPa", "mph")
}
_SPELLINGS = {"℃": "°C", "℉": "°F", "lux": "lx", "l": "L", "ml": "mL", "m3": "m³", "ft3": "ft³"}
# The library evaluates arithmetic, so it is given nothing but symbols with small powers.
_SYMBOLS = re.compile(r"[°%A-Za-zµμ]+[²³]?(?:/[A-Za-z]+[²³]?)?")


def spelt(unit: str) -> str:
    """Returns the usual spelling of a unit, so that two spellings don't count as two units."""
    return _SPELLINGS.get(unit, unit)


def measured(text: str) -> tuple[float, str] | None:
    """Splits text such as "1.5 kWh" into its number and its unit."""
    found = _MEASURED.fullmatch(text)
    return (float(found[1]), spelt(found[2])) if found else None


def split_name(name: str) -> tuple[str, str | None]:
    """Splits a name such as "Energy (kWh)" or "energy_kwh" into the name proper and its unit, if any."""
    stem, _, suffix = name.rpartition("_")
    # "price_per_kwh" is no energy.
    if stem and suffix.lower() in _SUFFIXES and not re.search(r"(?i)per$|price|cost|rate$|tariff", stem):
        return stem, _SUFFIXES[suffix.lower()]
    found = _IN_NAME.fullmatch(name) if name.endswith((")", "]")) else None
    return (found[1], spelt(found[2])) if found else (name, None)


def converted(value: float, unit: str, wanted: str) -> float:
    """Returns the value in the unit `wanted`. Raises `InvalidInput` if the two measure different things."""
    scale, offset = conversion(unit, wanted)
    return value if (scale, offset) == (1, 0) else float(f"{value * scale + offset:.13g}")


@lru_cache(maxsize=256)
def conversion(unit: str, wanted: str) -> tuple[float, float]:
    """Returns the scale and the offset that turn a value in `unit` into one in `wanted`."""
    if spelt(unit) == spelt(wanted):
        return 1, 0
    refusal = InvalidInput(f"{unit} can't be converted to {wanted}")
    if not (_SYMBOLS.fullmatch(spelt(unit)) and _SYMBOLS.fullmatch(spelt(wanted))):
        raise refusal
    try:
        zero, far = (_registry().Quantity(value, spelt(unit)).m_as(spelt(wanted)) for value in (0.0, 1e6))
    # The library's parser raises errors of many types.
    except Exception:
        raise refusal from None
    return (far - zero) / 1e6, zero


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("CCF = 100 * foot ** 3")
    return registry
