"""Each public function here is a stage: it reads parameters and files, and writes files."""
