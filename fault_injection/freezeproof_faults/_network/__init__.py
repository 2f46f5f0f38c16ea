"""Loopback ports, and the connections on them that can be cut or refused."""
