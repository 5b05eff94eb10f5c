"""The HTTP service, the explorer page and the MCP server of graphmem."""
