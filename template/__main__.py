"""Runs efa-stack with the settings in the stack's file."""

import pulumi

from efa_stack import program

# A new stack starts with an empty file, and so without the choices that this project has made.
if pulumi.Config("efa-stack").get("edition") is None:
    raise pulumi.RunError(
        f"Pulumi.{pulumi.get_stack()}.yaml has no efa-stack:edition. "
        "Copy the efa-stack keys into it from another stack's file, such as Pulumi.dev.yaml."
    )

pulumi.run(program.main)
