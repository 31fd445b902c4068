"""A snapshot of a Hugging Face dataset repository: table files, and a README.md that says what they are."""
