import atexit
import gc

import pulumi

# A run lasts seconds and makes few cycles. Collecting them takes a sixth of its start-up, and as long at its exit.
gc.set_threshold(200_000)
atexit.register(gc.freeze)

from efa_stack import program  # noqa: E402

pulumi.run(program.main)
