"""Moving nodes between revisions, a few at a time and never under a job. What a revision is, each component says."""
