"""Everything that a run decides before it writes, with no Pulumi: plans, deletes and warnings, or one refusal."""
