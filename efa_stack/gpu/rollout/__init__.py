"""Moving GPU nodes between revisions of the driver, a wave at a time."""
