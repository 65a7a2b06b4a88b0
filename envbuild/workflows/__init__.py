"""Turn a recorded task into a workflow file (`distill`), and run, audit or offer that file as a tool."""
