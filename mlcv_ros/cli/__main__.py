import sys

from mlcv_ros.cli.main import main

sys.exit(main())
