"""Pages are read as data before the passes run, and their templates are put on the operations afterwards."""
