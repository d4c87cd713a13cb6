"""An MCP server, through which a coding agent reads incidents and checks its own edits."""
