"""Who works: the run loop, its roles and tools, the writer and the researcher."""

import memory_store  # noqa: F401  (switches telemetry off before any dependency loads)
