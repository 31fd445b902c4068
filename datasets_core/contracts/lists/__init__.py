"""Lists of records, such as the turns of a conversation: the order of their roles, and the fields of each role."""
