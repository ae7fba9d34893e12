import sys

from benchmarks.rollout_simulation import report

sys.exit(report.main())
