"""Room segmentation: cuts the floor of an occupancy grid into rooms, and finds the doors between them.

It is a watershed of the distance to the nearest wall. Two basins are one room unless the gap between them
is narrow, both in metres and beside the smaller of the two.
"""

import numpy as np
import shapely
from networkx.utils import UnionFind
from scipy import ndimage
from skimage.measure import block_reduce, find_contours
from skimage.segmentation import expand_labels, watershed

from graphmem.core.arrays import Floats, Ints, Mask
from graphmem.episodic.spatial.occupancy import Grid

# In metres. A free-standing obstacle that is smaller than this is furniture, and no wall.
FURNITURE = 1.0
# A gap is no door if its clearance is over this, or over this share of the smaller basin's.
OPEN_GAP, OPEN_SHARE = 0.9, 0.9
# A gap with less clearance is a crack.
PASSABLE = 0.2
# In square metres: the smallest room.
LEAST_AREA = 2.0
# A room reaches this far into walls and furniture, since things lie on shelves.
INTO_WALLS = 0.5
# Finer grids are made coarser, down to about this many metres a cell.
CELL = 0.05
# Half the width of a slit, in cells.
_SLIT = 0.01

# By the two basins, the lower number first: the clearance of the widest point between them.
Gaps = dict[tuple[int, int], float]


def rooms_and_doors(grid: Grid) -> tuple[list[list[list[float]]], list[tuple[int, int]]]:
    """The rooms' outlines in the map frame, and the pairs of rooms that a door joins, by their indices."""
    if (factor := int(CELL / grid.resolution + 1e-6)) > 1:
        grid = Grid(block_reduce(grid.free, factor, np.all), grid.resolution * factor, grid.origin)
    if not grid.free.any():
        return [], []
    (box,), margin = ndimage.find_objects(grid.free.astype(np.uint8)), round(INTO_WALLS / grid.resolution) + 1
    free = _without_furniture(np.pad(grid.free[box], margin), FURNITURE / grid.resolution)
    clearance = ndimage.distance_transform_edt(free) * grid.resolution
    basins = watershed(-clearance, mask=free, connectivity=1)
    gaps = _gaps(basins, clearance)
    room_of = _merged(basins, clearance, gaps, LEAST_AREA / grid.resolution**2)
    rooms = expand_labels(room_of[basins], INTO_WALLS / grid.resolution)
    corner = np.array([box[1].start, box[0].start]) - margin
    outlines = [
        grid.to_map(_outline(rooms[part] == number) + corner + (part[1].start, part[0].start))
        .round(6)
        .tolist()
        for number, part in enumerate(ndimage.find_objects(rooms), 1)
    ]
    pairs = (sorted(room_of[list(pair)].tolist()) for pair, width in gaps.items() if width >= PASSABLE)
    return outlines, sorted({(a - 1, b - 1) for a, b in pairs if 0 < a < b})


def _without_furniture(free: Mask, cells: float) -> Mask:
    obstacles, _ = ndimage.label(~free, np.ones((3, 3)))
    is_small = [
        max(side.stop - side.start for side in box) < cells for box in ndimage.find_objects(obstacles)
    ]
    floor: Mask = np.array([True, *is_small])[obstacles]
    return floor


def _gaps(basins: Ints, clearance: Floats) -> Gaps:
    """Returns the widest opening between each two basins that touch, widest first."""
    found: list[tuple[float, list[int]]] = []
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        meet = (basins[one] != basins[other]) & (basins[one] > 0) & (basins[other] > 0)
        pairs = np.sort([basins[one][meet], basins[other][meet]], axis=0).T.tolist()
        found += zip(np.minimum(clearance[one][meet], clearance[other][meet]).tolist(), pairs, strict=True)
    gaps: Gaps = {}
    for width, (a, b) in sorted(found, reverse=True):
        gaps.setdefault((a, b), width)
    return gaps


def _merged(basins: Ints, clearance: Floats, gaps: Gaps, least_cells: float) -> Ints:
    """By basin, the number of its room from 1, or 0 for a scrap that touches none."""
    cells, peaks = np.bincount(basins.ravel()), np.zeros(basins.max() + 1)
    np.maximum.at(peaks, basins.ravel(), clearance.ravel())
    groups: UnionFind[int] = UnionFind()
    for absorbs_scraps in (False, True):
        for (a, b), width in gaps.items():
            pair = [groups[a], groups[b]]
            is_open = width > min(OPEN_GAP, OPEN_SHARE * peaks[pair].min())
            if pair[0] != pair[1] and (cells[pair].min() < least_cells if absorbs_scraps else is_open):
                groups.union(a, b)
                cells[groups[a]], peaks[groups[a]] = cells[pair].sum(), peaks[pair].max()
    roots = np.array([groups[basin] for basin in range(len(cells))])
    # A ray of the laser through a window leaves a long sliver, in which no robot fits.
    roots[(cells[roots] < least_cells) | (peaks[roots] < 2 * PASSABLE)] = 0
    numbers: Ints = np.unique(roots, return_inverse=True)[1]
    return numbers


def _outline(room: Mask) -> Floats:
    """Its corners as (column, row). A slit joins each hole to the outside, so that it is one simple ring."""
    rings = [shapely.Polygon(ring[:, ::-1] - 1) for ring in find_contours(np.pad(room, 1), 0.5)]
    shell, *holes = sorted(rings, key=lambda ring: -ring.area)
    # Neighbours overlap by a cell rather than leave a seam that is in neither.
    shape = _largest(shell.difference(shapely.union_all(holes)).buffer(1, join_style="mitre").simplify(0.7))
    for hole in shape.interiors:
        shape = _largest(shape.difference(shapely.shortest_line(hole, shape.exterior).buffer(_SLIT)))
    corners: Floats = shapely.get_coordinates(shape.exterior)[:-1]
    return corners


def _largest(shape: shapely.Geometry) -> shapely.Polygon:
    return max(shapely.get_parts(shape), key=lambda part: part.area)
