"""An environment as MCP tools: one for each operation that it serves."""
