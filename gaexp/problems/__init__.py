"""Tables and generators, each of which yields a Problem."""
