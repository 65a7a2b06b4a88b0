"""Lists, counts and lookups that do not read every entity. Each gives what a scan would, or leaves it to the scan."""
