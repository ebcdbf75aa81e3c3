"""What `reflexion init` finds, asks and writes."""
