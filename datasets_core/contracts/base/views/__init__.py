"""What the report shows of a column, as plain data. Each modality's `views.py` builds on this."""
