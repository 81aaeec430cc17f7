"""The search for a proof. Nothing here is trusted: the kernel replays what it finds."""
