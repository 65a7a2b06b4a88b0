"""An environment over HTTP and MCP, and its exports."""
