from glob import glob

from setuptools import find_packages, setup

NAME = "mlcv_ros"

setup(
    name=NAME,
    version="0.5.0",
    description="Finds, captions and speaks objects and hazards in a depth camera's point cloud.",
    license="Apache-2.0",
    maintainer="The mlcv_ros maintainers",
    # The node runs on its ROS distribution's Python, and Humble's is 3.10.
    python_requires=">=3.10",
    packages=find_packages(include=["mlcv_ros*", "training*"]),
    # mlcv_ros/models links to models/: colcon's --symlink-install cannot follow a package_dir.
    package_data={NAME: ["py.typed", "models/*", "world/*.yaml", "demo_walk/*.*", "demo_walk/*/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.launch.py")),
        (f"share/{NAME}/config", glob("config/*")),
    ],
    install_requires=[
        "huggingface_hub>=0.23",
        "mcap>=1.2",
        "numba>=0.59",
        "numpy>=1.23",
        "onnxruntime>=1.17",
        "pillow>=10.1",
        "plyfile>=1.0",
        "pypcd4>=1.1",
        "pyttsx3>=2.98",
        "pyyaml>=5",
        "rapidocr>=3.10,<4",  # these hold their own models, and so download nothing
        "rosbags>=0.11",
        "safetensors>=0.6",
        "scipy>=1.10",
        "threadpoolctl>=3",
        "tokenizers>=0.20",
        "torch>=2.6",
        "zstandard>=0.20",
    ],
    extras_require={
        "train": [
            "embreex>=2.17",
            "filelock",
            "h5py>=3.8",
            "lightning>=2.6",
            "pycocoevalcap>=1.2",
            "tensorboard",
            "torch>=2.9",
            "tqdm",
            "trimesh>=4.6",
        ],
        "piper": ["piper-tts>=1.3"],
        # For an environment that also sees Ubuntu's packages, as one with ROS must.
        "ros": [
            "coverage>=7.6.1",  # numba cannot be imported beside an older one
            "numpy<2; python_version < '3.13'",  # up to Ubuntu 24.04, ROS is built for numpy 1
            "packaging>=24.2",  # setuptools prefers Ubuntu's old copy to its own
            "setuptools>=77,<80",  # PyTorch needs 77, and 80 breaks colcon's --symlink-install
        ],
    },
    entry_points={
        "console_scripts": [
            "captioner_node = mlcv_ros.ros.node:main",
            "demo_camera = mlcv_ros.ros.demo_camera:main",
            "mlcv = mlcv_ros.cli.main:main",
        ]
    },
    zip_safe=False,
)
