"""The component that `provider/` offers to programs in other languages."""
