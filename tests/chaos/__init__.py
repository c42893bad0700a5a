"""A cluster that keeps failing, and a broker that lies."""
