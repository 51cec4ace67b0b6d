"""Simulated rooms in the forms that a licensed researcher has them."""

import json

import h5py
import numpy as np

from training.__main__ import main
from training.data.scannet import NYU40_IDS, RawScanNet, ScanFiles


def run(*arguments):
    assert main([str(argument) for argument in arguments]) == 0


def refusal(capsys, *arguments):
    assert main([str(argument) for argument in arguments]) == 2
    return capsys.readouterr().err


def raw_sources(rooms):
    return "--scannet", rooms / "scannet", "--scanrefer", rooms / "scanrefer"


def scene_files(rooms):
    return [ScanFiles(folder) for folder in sorted((rooms / "scannet/scans").iterdir())]


def edit_json(path, change):
    value = json.loads(path.read_text())
    change(value)
    path.write_text(json.dumps(value))


def write_preprocessed(rooms, out, points):
    """Scan2Cap's arrays, with its unturned normals, and multiview features that align."""
    out.mkdir()
    with h5py.File(out / "multiview.hdf5", "w") as features:
        for files in scene_files(rooms):
            scene = files.folder.name
            scan = RawScanNet(rooms / "scannet").read(scene, np.random.default_rng(0))
            matrix = np.array(files.info.read_text().split()[2:], float).reshape(4, 4)
            rows = np.resize(np.arange(len(scan.xyz)), points)
            xyz, rest = scan.xyz[rows], np.c_[scan.rgb[rows], scan.normals[rows] @ matrix[:3, :3]]
            nyu40 = np.array(list(NYU40_IDS.values()))[scan.label]
            arrays = {
                "aligned_vert": np.c_[xyz, rest].astype(np.float32),
                "vert": np.c_[(xyz - matrix[:3, 3]) @ matrix[:3, :3], rest].astype(np.float32),
                "ins_label": np.append(scan.object_id + 1, 0)[scan.instance[rows]].astype(
                    np.uint32
                ),
                "aligned_bbox": np.c_[scan.boxes, nyu40, scan.object_id],
            }
            for ending, array in arrays.items():
                np.save(out / f"{scene}_{ending}.npy", array)
            features[scene] = np.float32(np.sin(xyz @ np.random.default_rng(0).random((3, 128))))
