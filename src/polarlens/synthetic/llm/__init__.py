"""Ask an LLM, in this process or on a server."""
