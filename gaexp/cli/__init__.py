"""The commands. Each imports only what it needs, so that help and errors come quickly."""
