"""What operations take and give, as JSON Schema. MCP tools and the OpenAPI export are both made from it."""
