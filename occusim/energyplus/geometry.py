"""Floor areas, storeys and outside windows, from detailed and rectangular surfaces."""

from collections import defaultdict

import numpy as np
from idfkit import IDFObject
from idfkit.geometry import get_surface_coords
from idfkit.thermal import calculate_visible_transmittance

from occusim.energyplus.document import Document, by_name, key, number, objects
from occusim.occupants.building import Window

_RECTANGULAR_FLOORS = ("Floor:GroundContact", "Floor:Adiabatic", "Floor:Interzone")
_OUTSIDE_WALLS = ("Wall:Exterior", "Roof")
_DETAILED = ("BuildingSurface:Detailed", "Wall:Detailed", "RoofCeiling:Detailed", "Floor:Detailed")
_PLAIN_GLAZING = ("WindowMaterial:Glazing", "WindowMaterial:SimpleGlazingSystem")
_SHADES = ("WindowMaterial:Shade", "WindowMaterial:Blind", "WindowMaterial:Screen")
_USUAL_LIGHT_TRANSMITTANCE = 0.6
_UPSTAIRS_M = 1.5


def _vertices(surface: IDFObject) -> np.ndarray:
    polygon = get_surface_coords(surface)
    return np.array([(v.x, v.y, v.z) for v in polygon.vertices]) if polygon else np.zeros((1, 3))


def _area(vertices: np.ndarray) -> float:
    return float(np.linalg.norm(np.cross(vertices, np.roll(vertices, -1, axis=0)).sum(axis=0)) / 2)


class Geometry:
    """Measures of the model, by upper-case zone or space name."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._zones, self._spaces = by_name(document, "Zone"), by_name(document, "Space")
        self._floor_areas: dict[str, float] = defaultdict(float)
        self._floor_heights: dict[str, float] = {}
        rules = objects(document, "GlobalGeometryRules")
        self._relative = not rules or key(rules[0], "coordinate_system") == "RELATIVE"
        for surface in objects(document, *_DETAILED, *_RECTANGULAR_FLOORS):
            if surface.obj_type.startswith("Floor") or key(surface, "surface_type") == "FLOOR":
                self._add_floor(surface)

    def _add_floor(self, floor: IDFObject) -> None:
        zone = key(floor, "zone_name")
        if floor.obj_type in _RECTANGULAR_FLOORS:
            area, height = (number(floor, "length") * number(floor, "width"), number(floor, "starting_z_coordinate"))
        else:
            vertices = _vertices(floor)
            area, height = _area(vertices), vertices[:, 2].min()
        if self._relative and zone in self._zones:
            height += number(self._zones[zone], "z_origin")
        self._floor_areas[zone] += area
        self._floor_areas["SPACE " + key(floor, "space_name")] += area
        self._floor_heights[zone] = min(height, self._floor_heights.get(zone, height))

    def zone_area(self, zone: str) -> float:
        stated = number(self._zones[zone], "floor_area")
        spaces = [name for name, space in self._spaces.items() if key(space, "zone_name") == zone]
        corrections = sum(self._own_area(name) - self._floor_areas["SPACE " + name] for name in spaces)
        return stated if stated > 0 else self._floor_areas[zone] + corrections

    def _own_area(self, space: str) -> float:
        return number(self._spaces[space], "floor_area") or self._floor_areas["SPACE " + space]

    def space_area(self, space: str) -> float:
        zone = key(self._spaces[space], "zone_name")
        stated = number(self._zones[zone], "floor_area")
        if stated > 0 and self._floor_areas[zone] > 0:  # The engine scales spaces to a stated zone area.
            return self._own_area(space) * stated / self._floor_areas[zone]
        return self._own_area(space)

    def is_above_ground(self, zone: str) -> bool:
        ground = max(min(self._floor_heights.values(), default=0.0), 0.0)
        return bool(self._floor_heights.get(zone, ground) > ground + _UPSTAIRS_M)

    def windows(self) -> dict[str, list[Window]]:
        """Each zone's outside windows and glazed doors."""
        document = self._document
        hosts = by_name(document, *_DETAILED, *_OUTSIDE_WALLS)
        constructions = by_name(document, "Construction")
        glazing, shades = by_name(document, *_PLAIN_GLAZING), by_name(document, *_SHADES)
        found = defaultdict(list)
        for item in objects(document, "FenestrationSurface:Detailed", "Window", "GlazedDoor"):
            host = hosts.get(key(item, "building_surface_name"))
            outside = host and (
                host.obj_type in _OUTSIDE_WALLS or key(host, "outside_boundary_condition") == "OUTDOORS"
            )
            if not host or not outside or key(item, "surface_type") not in ("", "WINDOW", "GLASSDOOR"):
                continue
            if item.obj_type == "FenestrationSurface:Detailed":
                vertices = _vertices(item)
                area, height = _area(vertices), float(np.ptp(vertices[:, 2]))
            else:
                area, height = number(item, "length") * number(item, "height"), number(item, "height")
            construction = constructions.get(key(item, "construction_name"))
            layers = [str(layer).upper() for layer in construction.data.values() if layer] if construction else []
            plain = bool(layers) and layers[0] in glazing and layers[-1] in glazing and not shades.keys() & layers
            light = calculate_visible_transmittance(construction) if construction and plain else None
            area *= number(item, "multiplier", 1.0)
            if area > 0:
                window = Window(str(item.name), area, height, light or _USUAL_LIGHT_TRANSMITTANCE, plain)
                found[key(host, "zone_name")].append(window)
        return found
