"""`Contract`: recording one, storing it, and opening those of earlier versions."""
