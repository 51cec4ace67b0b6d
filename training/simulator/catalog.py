"""Debian's sweethome3d-furniture: textured models with names and real sizes."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

import numpy as np
import trimesh
from PIL import Image

from mlcv_ros.errors import InputError
from training.simulator.meshes import TEXTURE_SIZE, Material, Model, Part

_LARGEST_MODEL_BYTES = 2_600_000
_LARGEST_CLUTTER_BYTES = 900_000
_Z_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])

# The first pattern that matches a model's whole name gives its kind. No kind means "leave out":
# those models are neither plainly in a class nor plainly out of it.
_KINDS = {
    "": r"(relax|deck|beach|ryokan|baby high) chair|.*ottoman|baby bed|crib|mezzanine bed|futon"
    r"|air mattress|(pool|football|changing|dressing) table|table tennis|workbench|wheelchair"
    r"|.*(garage|shower|elevator) door|elevator|doll|locked locker|chest freezer|.*french.*"
    r"|island extension|window shutter|upper (corner|shelves).*|urinal|bidet|shower stall",
    "stool": r".*stool|bar chair",
    "armchair": r".*armchair",
    "chair": r".*chair|chair with cushion",
    "bed": r".*\bbed|opened convertible.*",
    "sofa": r".*(sofa|couch).*",
    "nightstand": r"bedside table",
    "desk": r"(wooden )?desk( table)?|technical table",
    "coffee table": r"coffee table|rattan table|children table",
    "table": r".*\btable|table (with|on) .*",
    "wall cabinet": r".*upper cabinet|glass door cabinet",
    "cabinet": r".*cabinet|wardrobe|cupboard|chest|dresser.*|tv stand|island|.*vanity|sink"
    r"|contemporary living room",
    "bookshelf": r".*bookcase|.*shelves",
    "door": r".*\bdoor( with panes)?",
    "window": r"(.* )?window( (?!blind).*)?",
    "seated person": r"sitting .*",
    "lying person": r"lying .*",
    "person": r"(holding |mannequin )?(male|female|boy|girl)",
    "tv": r"tv|tv 16:9|wall flat tv|apple imac 2004",
    "toilet": r"toilets unit",
    "sink": r"washbasin|small lavatory",
    "bathtub": r"bath|.* bathtub|island bath",
    "refrigerator": r".*fridge|refrigerator",
    "bin": r".*trash ?can|dustbin|recycling bin",
    "picture": r"frame .*",
    "curtain": r".*curtain",
    "appliance": r".*(washing|dryer) machine|(large )?stove|cooker",
    "fixture": r"radiator|white board|extinguisher|.*water heater|wall (light|hanger|spotlight)"
    r"|calendar|.*hood|towel rack|emergency sign|dart game|cuckoo clock|jacket|dress|boiler",
}
_OUTDOORS = {"Exterior", "Vehicles", "Staircases"}


@dataclass(frozen=True)
class Entry:
    archive: Path
    path: str
    size: tuple[float, float, float]
    rotation: str


class Catalog:
    """The models and textures of one split. The two splits share none, but for the rarest kinds."""

    def __init__(self, folder: Path, held_out: bool) -> None:
        archives = sorted(folder.glob("*.sh3f"))
        if not archives:
            raise InputError(f"{folder} holds no furniture; install sweethome3d-furniture")
        kinds: dict[str, list[Entry]] = defaultdict(list)
        for archive in archives:
            for kind, entry in _entries(archive):
                kinds[kind].append(entry)
        self.models = {kind: _split(entries, held_out) for kind, entries in kinds.items()}
        self._matches: dict[str, list[tuple[Path, str]]] = {}
        self._pictures = [
            (archive, name)
            for archive in archives
            for name in _open(archive).namelist()
            if name.endswith(".jpg") and (zlib.crc32(Path(name).name.encode()) % 6 == 0) == held_out
        ]

    def model(self, kind: str, rng: np.random.Generator) -> Model:
        entries = self.models[kind]
        return _load(entries[rng.integers(len(entries))])

    def texture(self, pattern: str, rng: np.random.Generator) -> np.ndarray | None:
        """A picture whose file name matches."""
        if pattern not in self._matches:
            self._matches[pattern] = [
                (archive, name)
                for archive, name in self._pictures
                if re.search(pattern, PurePosixPath(name).name, re.I)
            ]
        found = self._matches[pattern]
        return _load_texture(*found[rng.integers(len(found))]) if found else None


def _split(entries: list[Entry], held_out: bool) -> list[Entry]:
    if len(entries) < 5:
        return entries
    shuffled = sorted(entries, key=lambda entry: zlib.crc32(entry.path.encode()))
    return [entry for rank, entry in enumerate(shuffled) if (rank % 8 == 0) == held_out]


@cache
def _open(archive: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(archive.read_bytes()))


def _entries(archive: Path) -> list[tuple[str, Entry]]:
    text = _open(archive).read("PluginFurnitureCatalog.properties").decode("latin-1")
    records: dict[str, dict[str, str]] = defaultdict(dict)
    for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\r?$", text, re.M):
        records[number][key] = value
    entries = []
    for record in records.values():
        width, depth, height = (float(record[key]) / 100 for key in ("width", "depth", "height"))
        rotation = record.get("modelRotation", "1 0 0 0 1 0 0 0 1")
        entry = Entry(archive, record["model"][1:], (width, depth, height), rotation)
        kind = _kind(record["name"].lower(), record["category"], entry.size)
        limit = _LARGEST_CLUTTER_BYTES if "thing" in kind else _LARGEST_MODEL_BYTES
        if kind and _open(archive).getinfo(entry.path).file_size <= limit:
            entries.append((kind, entry))
    return entries


def _kind(name: str, category: str, size: tuple[float, float, float]) -> str:
    for kind, pattern in _KINDS.items():
        if re.fullmatch(pattern, name):
            return kind
    if category in _OUTDOORS or not 0.1 < max(size) < 2.1:
        return ""
    return "small thing" if max(size) < 0.55 else "large thing" if size[2] > 0.25 else ""


@cache
def _load(entry: Entry) -> Model:
    archive, folder = _open(entry.archive), str(PurePosixPath(entry.path).parent) + "/"
    files = {
        name.removeprefix(folder): archive.read(name)
        for name in archive.namelist()
        if name.startswith(folder)
    }
    scene = trimesh.load_scene(
        io.BytesIO(archive.read(entry.path)), "obj", trimesh.resolvers.ZipResolver(files),
        process=False,
    )  # fmt: skip
    meshes = [mesh for mesh in scene.geometry.values() if isinstance(mesh, trimesh.Trimesh)]
    turn = _Z_UP @ np.array(entry.rotation.split(), float).reshape(3, 3)
    everything = np.concatenate([mesh.vertices for mesh in meshes]) @ turn.T
    low, high = everything.min(0), everything.max(0)
    base, scale = np.append((low + high)[:2] / 2, low[2]), entry.size / (high - low + 1e-9)
    parts = []
    for mesh in meshes:
        material, uv = _material(mesh.visual)
        vertices = ((mesh.vertices @ turn.T - base) * scale).astype(np.float32)
        normals = (mesh.vertex_normals @ turn.T).astype(np.float32)
        parts.append(Part(vertices, np.asarray(mesh.faces, np.int32), normals, material, uv))
    return parts


def _material(visual: object) -> tuple[Material, np.ndarray | None]:
    if not isinstance(visual, trimesh.visual.TextureVisuals):
        return Material((0.7, 0.7, 0.7)), None
    source = visual.material
    glass = float(np.ravel(source.kwargs.get("d", 1))[0]) < 0.75
    if source.image is not None and min(source.image.size) > 2 and visual.uv is not None:
        return Material(texture=_resized(source.image), glass=glass), visual.uv.astype(np.float32)
    return Material(source.diffuse[:3] / 255, glass=glass), None


@cache
def _load_texture(archive: Path, name: str) -> np.ndarray:
    return _resized(Image.open(_open(archive).open(name)))


def _resized(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("RGB").resize((TEXTURE_SIZE,) * 2, reducing_gap=2))
