"""Images that are built, or checked, before any node asks for them."""
