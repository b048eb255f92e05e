"""Compare the systems, and write the report and the competition's files."""
