"""The presets, which are configurations of one network."""

from __future__ import annotations

from dataclasses import dataclass, replace

SCANNET_CLASSES = (
    "cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf", "picture",
    "counter", "desk", "curtain", "refrigerator", "shower curtain", "toilet", "sink", "bathtub",
    "other",
)  # fmt: skip
SCANNET_SIZES = (
    (0.7750, 0.9490, 0.9654), (1.8690, 1.8321, 1.1922), (0.6121, 0.6193, 0.7048),
    (1.4411, 1.6045, 0.8365), (1.0478, 1.2016, 0.6346), (0.5610, 0.6085, 1.7195),
    (1.0789, 0.8203, 1.1692), (0.8417, 1.3505, 1.6899), (0.2305, 0.4764, 0.5657),
    (1.4548, 1.9712, 0.2864), (1.0786, 1.5371, 0.8650), (1.4312, 0.7692, 1.6498),
    (0.6297, 0.7087, 1.3143), (0.4393, 0.4157, 1.7000), (0.5850, 0.5788, 0.7203),
    (0.5116, 0.5096, 0.3129), (1.1732, 1.0599, 0.5181), (0.4329, 0.5193, 0.4844),
)  # fmt: skip
_GUIDE_WIDTHS_AND_HEIGHTS = {
    "cabinet": (0.8, 0.9), "bed": (1.7, 1.0), "chair": (0.55, 0.75), "sofa": (1.3, 0.8),
    "table": (1.0, 0.6), "door": (0.6, 1.7), "window": (0.6, 1.0), "bookshelf": (0.7, 1.3),
    "picture": (0.4, 0.5), "curtain": (0.7, 1.6), "refrigerator": (0.7, 1.5), "toilet": (0.5, 0.7),
    "sink": (0.5, 0.6), "bathtub": (1.2, 0.6), "person": (0.5, 1.4), "tv": (0.5, 0.5),
    "bin": (0.35, 0.45), "other": (0.6, 0.7),
}  # fmt: skip
# The image encoder's input in pixels, and its features: CHANNELS for each patch of the GRID.
HEIGHT, WIDTH, PATCH, CHANNELS = 224, 308, 14, 384
GRID = HEIGHT // PATCH, WIDTH // PATCH
INPUT_WIDTHS = {"colour": 3, "normal": 3, "multiview": 128, "height": 1}


@dataclass(frozen=True)
class Level:
    """One set-abstraction layer."""

    centres: int
    radius: float
    neighbours: int
    widths: tuple[int, ...]


@dataclass(frozen=True)
class Config:
    """Everything needed to rebuild a network. The defaults are the Scan2Cap baseline's."""

    preset: str = "scan2cap"
    classes: tuple[str, ...] = SCANNET_CLASSES
    size_templates: tuple[tuple[float, float, float], ...] = SCANNET_SIZES
    vocabulary: tuple[str, ...] = ()  # empty for a detector without a captioner

    points: int = 40_000
    inputs: tuple[str, ...] = ("colour", "height")  # channels after xyz, from INPUT_WIDTHS
    # Drops the floor, the ceiling and far points, which would take most of the seeds.
    crop: bool = False
    image_features: bool = False

    levels: tuple[Level, ...] = (
        Level(2048, 0.2, 64, (64, 64, 128)),
        Level(1024, 0.4, 32, (128, 128, 256)),
        Level(512, 0.8, 16, (128, 128, 256)),
        Level(256, 1.2, 16, (128, 128, 256)),
    )
    seed_width: int = 256
    context_voting: bool = False  # the paper's module A
    attention_neighbours: int = 16
    # Classifies each seed, and starts no proposal from a vote that is surely background.
    seed_classes: bool = False
    proposals: Level = Level(256, 0.3, 16, (128, 128, 128))
    review: bool = False  # a stage that refines each box; needs `seed_classes`

    graph_neighbours: int = 10
    # Tells the captioner each object's place, class and colour, which its features forget.
    object_facts: bool = False
    # The graph links an object only to landmarks, and is told how they lie. The captioner is told
    # which colour is sure, and can describe a thing that the detector did not find.
    pair_facts: bool = False
    temporal_fusion: bool = False  # the paper's module B
    embedding_width: int = 300
    hidden_width: int = 512
    max_words: int = 30
    colourist: bool = False  # colours are learned, where the data had true ones

    objectness_threshold: float = 0.5  # the paper's filter
    nms_iou: float = 0.25
    # Also drops a part of a surer object, and a second label on the same object.
    strict_nms: bool = False
    # Evaluated on what the product would report, in place of VoteNet's rule for benchmarks.
    scored_as_shipped: bool = False
    report_threshold: float = 0.7  # the score from which the product stands by an object
    doubt_margin: float = 0.15  # up to this much higher, it names the object with doubt
    geometry_allowance: float = 0.0  # without a picture, it also names with doubt this much lower
    unproven_classes: tuple[str, ...] = ()  # reported as `other`

    @property
    def named_classes(self) -> tuple[str, ...]:
        return tuple(name for name in self.classes if name not in self.unproven_classes)

    @property
    def input_width(self) -> int:
        return sum(INPUT_WIDTHS[name] for name in self.inputs)

    @property
    def object_width(self) -> int:
        return self.proposals.widths[-1]


_PAPER = Config(preset="paper", context_voting=True, temporal_fusion=True)
PRESETS = {
    "scan2cap": Config(),
    "paper": _PAPER,
    "guide": replace(
        _PAPER,
        preset="guide",
        classes=tuple(_GUIDE_WIDTHS_AND_HEIGHTS),
        size_templates=tuple((w, w, h) for w, h in _GUIDE_WIDTHS_AND_HEIGHTS.values()),
        points=4096,
        inputs=("height",),
        crop=True,
        image_features=True,
        levels=(
            Level(1024, 0.15, 12, (32, 48)),
            Level(512, 0.35, 12, (64, 96)),
            Level(128, 0.8, 16, (96, 128)),
            Level(32, 1.6, 16, (128, 128)),
        ),
        seed_width=128,
        attention_neighbours=8,
        seed_classes=True,
        proposals=Level(64, 0.3, 16, (128, 128)),
        review=True,
        graph_neighbours=6,
        object_facts=True,
        embedding_width=64,
        hidden_width=192,
        objectness_threshold=0.25,
        strict_nms=True,
        scored_as_shipped=True,
        report_threshold=0.8,
        doubt_margin=0.05,
        geometry_allowance=0.2,
        unproven_classes=("refrigerator",),  # the model card gives the rule
    ),
}
