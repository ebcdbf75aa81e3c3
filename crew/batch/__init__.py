"""Many tasks, unattended. `manager` starts the workers, and each `worker` uses the one run loop."""
