"""What was learned, why, and what is left: the library behind `show`, `explain`, `review`, `diff` and `suggest`."""
