"""A local cluster for the demo and the tests: a real control plane, with stand-ins for what needs hardware."""
