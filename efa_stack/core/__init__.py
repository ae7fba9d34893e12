"""Pure code that every component shares. It imports neither `pulumi` nor `kubernetes`."""
