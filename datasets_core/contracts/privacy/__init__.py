"""What a contract may store of names and text, the stand-ins for the rest, and the list of what it stores exactly."""
