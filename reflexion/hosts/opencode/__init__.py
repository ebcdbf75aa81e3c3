"""What is particular to OpenCode."""
