import gc

import pulumi

# A run lasts seconds and makes few cycles. At the default threshold, collecting takes a sixth of its start-up.
gc.set_threshold(200_000)

from efa_stack import program  # noqa: E402

pulumi.run(program.main)
