"""SQL generation. It needs no connection, and imports neither pandas nor a driver."""
