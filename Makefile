# Each target installs what it needs into .venv. PYTHON is the interpreter that makes it.
PYTHON ?= $(firstword $(shell command -v python$(file < .python-version)) python3)
VENV ?= .venv
# The tests of the ROS install need an older Python, as ROS distributions have.
SYSTEM_PYTHON ?= /usr/bin/python3
SYSTEM_TORCH ?= torch==2.13.0
TORCH ?= torch
SYSTEM_PACKAGES = alsa-utils cmake default-jre-headless espeak-ng g++ iproute2 python3-venv \
	sweethome3d-furniture
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)
export PATH := $(abspath $(VENV))/bin:$(PATH)
# Otherwise each process that a test starts would compile PyTorch's sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick lint pytest system-packages messages caches wheels

demo: $(VENV)/.runtime
	$(VENV)/bin/mlcv demo

test: $(VENV)/.tests
	$(MAKE) --jobs 2 lint pytest

# All but training, installing, real data and the running node.
quick: $(VENV)/.tests
	$(MAKE) --jobs 2 lint pytest CHOSEN='-m "not slow and not long"'

# Without the MALLOC settings, glibc maps every large tensor afresh, which is slow.
pytest: system-packages $(VENV)/.tests
	OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=1073741824 MALLOC_TRIM_THRESHOLD_=2147483648 \
		tests/isolated.sh $(VENV)/bin/python -m pytest \
		--numprocesses 2 --dist loadfile --no-loadscope-reorder --durations 10 $(CHOSEN)

lint: system-packages $(VENV)/.tests
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

system-packages:
	@dpkg -s $(SYSTEM_PACKAGES) > /dev/null 2>&1 || { $(SUDO) apt-get update -qq && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(SYSTEM_PACKAGES); }

$(VENV)/.runtime: setup.py
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --no-compile '$(TORCH)'
	$(VENV)/bin/pip install --quiet --no-compile --editable .
	touch $@

$(VENV)/.tests: $(VENV)/.runtime tests/requirements.txt tests/ubuntu.py | system-packages
	$(VENV)/bin/pip install --quiet --no-compile --editable '.[train]' --requirement tests/requirements.txt
	$(MAKE) --jobs 2 wheels caches messages
	touch $@

messages:
	tests/messages/build.sh tests/messages/tf2_msgs tests/messages/vision_msgs

# For the tests of installing, which have no network. They borrow the kernels that this compiles.
wheels:
	$(SYSTEM_PYTHON) -m venv $(VENV)/ubuntu
	$(VENV)/ubuntu/bin/pip install --quiet --no-compile '$(SYSTEM_TORCH)' --editable '.[ros]' \
		$$(grep ^colcon tests/requirements.txt)
	$(VENV)/ubuntu/bin/python tests/ubuntu.py
	$(VENV)/ubuntu/bin/mlcv describe --no-pictures mlcv_ros/demo_walk

# The pretrained models, which the tests have no network to fetch, and the compiled kernels.
caches:
	$(VENV)/bin/python -c 'from mlcv_ros.recognition.hub import *; [one.folder() for one in (ENCODER, *PICTURE_MODELS)]'
	$(VENV)/bin/python -c 'from mlcv_ros.session import compile_hazard_kernels; compile_hazard_kernels()'
	$(VENV)/bin/mlcv describe --no-pictures mlcv_ros/demo_walk
