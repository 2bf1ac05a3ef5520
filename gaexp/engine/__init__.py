"""The compiled code that runs networks, and the buffers that it works in."""
