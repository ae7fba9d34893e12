"""`make bench`: our runs against a program that does nothing but declare."""
